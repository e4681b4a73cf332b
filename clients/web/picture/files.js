// The files of an avatar's model, as the daemon serves them.
import { token } from '../address.js';

const BUSY = 503;

/**
 * Gives an answer only once all of it has come.
 * @param {string} address
 */
async function download(address) {
  const response = await fetch(address);
  return new Response(await response.arrayBuffer(), response);
}

/**
 * Throws the daemon's reason for a refusal. The error is `passing` if the daemon was busy or its
 * answer did not all come.
 * @param {string} address
 */
export async function get(address) {
  const response = await download(address).catch(() => {
    throw Object.assign(new Error('the daemon does not answer'), { passing: true });
  });
  if (response.ok) return response;
  const reply = await response.json().catch(() => null);
  const error = new Error(reply?.error?.message ?? `the daemon answers ${response.status}`);
  throw Object.assign(error, { passing: response.status === BUSY });
}

/** @param {URL} url */
function withToken(url) {
  if (token) url.searchParams.set('token', token);
  return url.href;
}

export class ModelFiles {
  /** @param {string} avatar */
  static async of(avatar) {
    const folder = new URL(`/files/${encodeURIComponent(avatar)}/`, location.href);
    return new ModelFiles(folder, await (await get(withToken(new URL(folder)))).json());
  }

  /**
   * @param {URL} folder
   * @param {{main: string, files: string[]}} list
   */
  constructor(folder, { main, files }) {
    this.folder = folder.href;
    this.names = files;
    /** The main file's address, against which references are resolved. */
    this.main = this.folder + this.literal(main);
  }

  /**
   * A path as a reference, whatever characters it holds.
   * @param {string} path
   */
  literal(path) {
    return path.split(/[/\\]/).map(encodeURIComponent).join('/');
  }

  /**
   * Where to ask for a reference. Only the model's own files get the token.
   * @param {string} reference
   */
  address(reference) {
    if (/^(blob|data):/i.test(reference)) return reference;
    const url = new URL(reference, this.main);
    if (!url.href.startsWith(this.folder))
      throw new Error(`"${reference}" is not among the model's files`);
    return withToken(url);
  }

  /** @param {string} reference */
  get(reference) {
    return get(this.address(reference));
  }

  /**
   * The error for an `address` that another loader could not use.
   * @param {string} address
   */
  failure(address) {
    if (!address.startsWith(this.folder)) return new Error('an embedded texture is damaged');
    return new Error(`"${address.slice(this.folder.length).split('?')[0]}" is missing or damaged`);
  }
}
