// Calls to the studio's server. The addresses are relative, so each carries the page's token.

/** It sends "gone" when the server does not answer, and "answered" when it does. */
export const server = new EventTarget();

export class ApiError extends Error {
  constructor(status, { message, byKey = {}, isUsage = false }) {
    super(message);
    Object.assign(this, { status, byKey, isUsage });
  }
}

export const get = (address) => call(address);

/** `body` is a file, or anything that can be JSON. */
export const post = (address, body = {}) =>
  call(address, { method: "POST", body: body instanceof Blob ? body : JSON.stringify(body) });

async function call(address, options) {
  let response, answer;
  try {
    response = await fetch(address, options);
    answer = await response.json();
  } catch {
    server.dispatchEvent(new Event("gone"));
    throw new ApiError(0, { message: "The studio did not answer." });
  }
  server.dispatchEvent(new Event("answered"));
  if (!response.ok) throw new ApiError(response.status, answer);
  return answer;
}
