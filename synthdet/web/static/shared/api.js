// Calls to the studio's server. The addresses are relative, so each carries the page's token.
import { connected, distrust } from "./connection.js";

const MOST_TRIES = 3; // of a call that fails although the studio is there

export class ApiError extends Error {
  constructor(status, { message, byKey = {} }) {
    super(message);
    Object.assign(this, { status, byKey });
  }
}

/** The answer is JSON, or else a Blob. */
export const get = (address) => call(address);

/** `body` is a file, or anything that can be JSON. */
export const post = (address, body = {}) =>
  call(address, { method: "POST", body: body instanceof Blob ? body : JSON.stringify(body) });

/** While the studio is away a call waits, and is then made again. So no caller need know of it. */
async function call(address, options) {
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    await connected();
    const reply = await replyTo(address, options).catch(() => null);
    if (reply?.ok) return reply.answer;
    if (reply) throw new ApiError(reply.status, reply.answer);
    distrust();
  }
  throw new ApiError(0, { message: "The studio did not answer. Try again." });
}

async function replyTo(address, options) {
  const response = await fetch(address, options);
  const isJson = response.headers.get("Content-Type") === "application/json";
  return { ok: response.ok, status: response.status, answer: await (isJson ? response.json() : response.blob()) };
}

/** What the studio was started with: its folders, its form and its limits. A restart may change some of it. */
export const setup = {};

export const loadSetup = async () => Object.assign(setup, await get("setup"));
