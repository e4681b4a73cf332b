/**
 * `opening` and `closing` are the first and the last chance to send.
 * @extends {Emitter<{state: State, opening: void, closing: void, error: AnimaError}>}
 */
export class Connection extends Emitter<{
    state: State;
    opening: void;
    closing: void;
    error: AnimaError;
}> {
    /**
     * @param {string[]} urls
     * @param {string | undefined} token
     * @param {number} silence Seconds without a word after which a socket is given up.
     */
    constructor(urls: string[], token: string | undefined, silence: number);
    /** @type {State} */
    state: State;
    /** In seconds. It rises at once and falls slowly. */
    roundTrip: number;
    get url(): string;
    /**
     * Sends one request, or a batch. Each answer is called for each reply. An error is its last, and
     * is `disconnected` if the socket fails first. The state must be `open`.
     * @param {Request[]} requests
     * @param {Answer[]} answers
     * @param {number} [replies] How many each request gets, unless one is an error.
     */
    send(requests: Request[], answers: Answer[], replies?: number | undefined): void;
    close(): void;
    #private;
}
export type State = "connecting" | "open" | "reconnecting" | "closed";
export type Request = {
    method: string;
    params?: object;
    at?: number;
    key?: string;
};
export type Answer = (error: AnimaError | null, result?: any) => void;
import { AnimaError } from './error.js';
import { Emitter } from './emitter.js';
