// What a page's own address says: the token, and the avatar.

/** The value of `?token=`. */
export const token = new URLSearchParams(location.search).get('token') ?? undefined;

/**
 * Undoes percent-encoding. A name typed with a bare `%` is taken as it stands.
 * @param {string} text
 */
export function decodeName(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/**
 * The transparent page of an avatar. It never carries this page's token, which may be an admin's.
 * @param {string} avatar
 */
export function viewAddress(avatar) {
  // Browsers fold these two away in a path, however they are encoded.
  const query = avatar === '.' || avatar === '..' ? `-?avatar=${avatar}` : null;
  return `${location.origin}/view/${query ?? encodeURIComponent(avatar)}`;
}

/** The avatar that a `viewAddress` names. */
export function viewedAvatar() {
  const inPath = decodeName(location.pathname.split('/')[2] ?? '');
  return new URLSearchParams(location.search).get('avatar') ?? inPath;
}
