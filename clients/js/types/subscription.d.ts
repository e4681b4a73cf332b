export class Subscription {
    /**
     * @param {Connection} connection
     * @param {Selection} selection
     * @param {Owner} owner
     */
    constructor(connection: Connection, selection: Selection, owner: Owner);
    selection: Selection;
    /** @param {Selection} selection */
    select(selection: Selection): Promise<void>;
    close(): void;
    #private;
}
export type Owner = {
    /**
     * `first` marks
     * the first message of a stream that was opened anew.
     */
    receive: (message: Message, first: boolean, tickRate: number) => void;
    report: (error: AnimaError) => void;
    reselected: () => void;
    /**
     * In seconds.
     */
    jitter: () => number;
};
/**
 * One stream on the daemon.
 */
export type Remote = {
    id: number;
    tickRate: number;
    decoder: Decoder;
    /**
     * The last that the daemon accepted.
     */
    selection: Selection;
    /**
     * The most messages that may be outstanding, if one pull may
     * ask for several.
     */
    credit: number | undefined;
    /**
     * Messages that were asked for and have not come.
     */
    outstanding: number;
    /**
     * Whether every message sent so far has arrived or will.
     */
    chain: boolean;
};
import type { Selection } from './selection.js';
import type { Connection } from './connection.js';
import type { Message } from './decoder.js';
import { AnimaError } from './error.js';
import { Decoder } from './decoder.js';
