// What this tab remembers through a reload. The path holds the token, so another studio starts afresh.

const keyOf = (name) => `${location.pathname}${name}`;

export const recall = (name) => JSON.parse(sessionStorage.getItem(keyOf(name)));

export const remember = (name, value) => sessionStorage.setItem(keyOf(name), JSON.stringify(value));
