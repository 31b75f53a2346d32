// A photo that the server holds. The page keeps its file, since a restart or another tab's photos may displace it.
import { get, post } from "../shared/api.js";

const FORGOTTEN = 410;

/** The server's description of the photo, with its `file`, and an `image` to draw. */
export async function uploaded(name, file) {
  return withImage({ ...(await send({ name, file })), file });
}

/** The same from its description, after a reload. */
export async function fetchedBack(description) {
  return withImage({ ...description, file: await get(`photos/${description.id}/file`) });
}

export const postAbout = (photo, action, body) => whileHeld(photo, () => post(`photos/${photo.id}/${action}`, body));

const send = ({ name, file }) => post(`photos?${new URLSearchParams({ name })}`, file);

async function withImage(photo) {
  return { ...photo, image: await createImageBitmap(await whileHeld(photo, () => get(`photos/${photo.id}`))) };
}

async function whileHeld(photo, ask) {
  try {
    return await ask();
  } catch (error) {
    if (error.status !== FORGOTTEN) throw error;
    photo.isEncoded = false;
    await send(photo);
    return ask();
  }
}
