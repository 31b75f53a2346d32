// What the studio was started with: its folders, its form and its limits. A restart may change some of it.
import { get } from "./api.js";

export const setup = {};

export const loadSetup = async () => Object.assign(setup, await get("setup"));
