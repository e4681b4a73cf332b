// What a page's own address says: the token, the framing and the avatars.

/** A browser gives a page no more WebGL contexts than this. */
const MOST_AVATARS = 16;

const query = new URLSearchParams(location.search);

const TOKEN_KEY = 'anima.token';

function keptToken() {
  try {
    return sessionStorage.getItem(TOKEN_KEY);
  } catch {
    return null; // a page in another site's frame may have no storage
  }
}

/** The value of `?token=`, or else the one that was typed in this tab. */
export const token = query.get('token') ?? keptToken() ?? undefined;

/**
 * Starts the page again with this token, which stays out of the address and the history.
 * @param {string} typed
 */
export function keepToken(typed) {
  sessionStorage.setItem(TOKEN_KEY, typed);
  history.replaceState(null, '', location.pathname + location.hash);
  location.reload();
}

/** The value of `?frame=`. */
export const framing = query.get('frame');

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
  const folded = avatar === '.' || avatar === '..' ? `-?avatar=${avatar}` : null;
  return `${location.origin}/view/${folded ?? encodeURIComponent(avatar)}`;
}

/** The avatars of a view: the one that a `viewAddress` names, then any others in the path. */
export function viewedAvatars() {
  const [first, ...others] = location.pathname.split('/').slice(2).map(decodeName);
  const names = [query.get('avatar') ?? first, ...others, ...query.getAll('with')];
  return [...new Set(names)].filter(Boolean).slice(0, MOST_AVATARS);
}
