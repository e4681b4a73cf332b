// What a page's own address says: the token, and the avatar.

const TOKEN_KEY = 'anima.token';

function keptToken() {
  try {
    return sessionStorage.getItem(TOKEN_KEY);
  } catch {
    return null; // a page in another site's frame may have no storage
  }
}

/** The value of `?token=`, or else the one that was typed in this tab. */
export const token = new URLSearchParams(location.search).get('token') ?? keptToken() ?? undefined;

/**
 * Starts the page again with this token, which stays out of the address and the history.
 * @param {string} typed
 */
export function keepToken(typed) {
  sessionStorage.setItem(TOKEN_KEY, typed);
  history.replaceState(null, '', location.pathname + location.hash);
  location.reload();
}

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
