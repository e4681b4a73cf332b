export class History {
    /** @param {number} size */
    constructor(size: number);
    /**
     * Reads a pose's numbers, which stay valid until the next read.
     * @param {Reader} reader
     * @param {boolean} whole
     */
    read(reader: Reader, whole: boolean): Float64Array;
    #private;
}
import type { Reader } from './reader.js';
