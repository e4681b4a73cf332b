export class Reader {
    /** @param {Uint8Array} bytes */
    constructor(bytes: Uint8Array);
    /** How many bytes have been taken. */
    at: number;
    bytes: Uint8Array;
    get left(): number;
    u8(): number;
    i8(): number;
    f32(): number;
    f64(): number;
    uint(): number;
    text(): string;
    /**
     * @template T
     * @param {(index: number) => T} readItem Takes at least one byte, which bounds the list.
     */
    list<T>(readItem: (index: number) => T): T[];
    /**
     * A whole number from the bits of a pose.
     * @param {number} k Its expected width.
     */
    code(k: number): number;
    /** @param {number} k */
    signedCode(k: number): number;
    endBits(): void;
    /** @param {string} cause */
    fault(cause: string): import("./error.js").AnimaError;
    #private;
}
