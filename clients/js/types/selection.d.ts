export class Selection {
    /**
     * @param {Avatars} avatars
     * @param {StreamOptions} [options]
     */
    constructor(avatars: Avatars, { rate, wait }?: StreamOptions | undefined);
    /** For `stream.open` and `stream.set`. */
    params: {
        avatars: {
            avatar: string;
            rate?: number;
        }[];
        rate: number | undefined;
        wait: boolean;
    };
    /** Infinity stands for the tick rate. */
    highestRate: number;
    /**
     * Infinity stands for the tick rate.
     * @param {string} name
     */
    rateOf(name: string): number | undefined;
    #private;
}
/**
 * A name or `*` pattern; a list of them, each with a rate if wanted; or a rate for each.
 */
export type Avatars = string | (string | {
    avatar: string;
    rate?: number;
})[] | Record<string, number>;
export type StreamOptions = {
    /**
     * Poses a second, for avatars with no rate of their own. It defaults to
     * the daemon's tick rate.
     */
    rate?: number | undefined;
    /**
     * Accept names that no avatar has yet.
     */
    wait?: boolean | undefined;
};
