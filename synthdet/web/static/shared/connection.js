// Whether the studio is there. While it is stopped another user may hold its port, and must not be sent the token.

// A proof before each call would slow the sliders. So one lasts from poll to poll, while the user is on the page and
// cannot be stopping the studio.
const TRUSTED_MS = 2500;
const RETRY_MS = 500;
const bytesOf = (text) => new TextEncoder().encode(text);
const token = bytesOf(location.pathname.split("/")[1]);
const key = crypto.subtle.importKey("raw", token, { name: "HMAC", hash: "SHA-256" }, false, ["verify"]);
let provedAt = -Infinity;
let proving = null;

/** It sends "gone" when the studio stops answering, and "back" when it answers again. */
export const server = new EventTarget();

/** Wait until the server has proved that it knows the token. */
export async function connected() {
  if (document.hasFocus() && performance.now() - provedAt < TRUSTED_MS) return;
  proving ??= untilProved().finally(() => (proving = null));
  await proving;
}

/** The next call waits for a proof. */
export const distrust = () => (provedAt = -Infinity);

addEventListener("focus", distrust);

async function untilProved() {
  let wasGone = false;
  while (!(await provesItself().catch(() => false))) {
    if (!wasGone) server.dispatchEvent(new Event("gone"));
    wasGone = true;
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
  provedAt = performance.now();
  if (wasGone) server.dispatchEvent(new Event("back"));
}

async function provesItself() {
  const challenge = crypto.randomUUID();
  const response = await fetch(`/proof/${challenge}`, { referrerPolicy: "no-referrer" });
  return crypto.subtle.verify("HMAC", await key, new Uint8Array(await response.json()), bytesOf(challenge));
}
