/** @param {string} cause */
export function damaged(cause: string): AnimaError;
/**
 * A refusal by the daemon, or a failure on the way. `code` is the daemon's stable word, such as
 * `unknown_avatar`, or one of the client's own: `timeout`, `closed`, `disconnected`, `damaged`.
 */
export class AnimaError extends Error {
    /**
     * @param {string} code
     * @param {string} message
     */
    constructor(code: string, message: string);
    code: string;
}
