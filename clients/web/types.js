// The parts of the daemon's replies that the pages read. Only the type checker loads this file.

/** @typedef {import('/client/index.js').Pose} Frame */
/** @typedef {import('/client/index.js').Transform} Transform */

/**
 * From `model.describe`.
 * @typedef {object} Model
 * @property {string} name
 * @property {string} format
 * @property {Param[]} params
 * @property {{name: string, duration: number}[]} motions
 * @property {{name: string, motions: {index: number, name: string}[]}[]} groups
 * @property {{name: string}[]} expressions
 * @property {{name: string, parent: string | null, bone: string | null, node: number}[]} joints
 * @property {{upright: number[], rotations: Record<string, number[]>} | null} t_pose
 * @property {{param: string, node: number, target: number}[]} shapes
 * @property {string[]} blink_ids
 * @property {string[]} lipsync_ids
 * @property {string[]} warnings
 */

/**
 * @typedef {object} Param
 * @property {string} id
 * @property {string} name
 * @property {string | null} group
 * @property {number | null} min
 * @property {number | null} max
 * @property {number} default
 */

/**
 * From `avatar.get`.
 * @typedef {object} AvatarState
 * @property {number} tick
 * @property {Layer[]} layers
 * @property {string[]} expressions
 * @property {{source: string, values: Record<string, number>}[]} drives
 */

/** @typedef {{layer: number, weight: number, transition_finished: boolean, playing: Play[]}} Layer */

/**
 * @typedef {object} Play Times are seconds of world time.
 * @property {number} play
 * @property {string} motion
 * @property {number} start
 * @property {number | null} end
 * @property {number} fade_in_start
 * @property {number} fade_in
 * @property {number} fade_out
 * @property {number} weight
 * @property {boolean} loop
 * @property {boolean} idle
 * @property {boolean} leaving
 */

/**
 * From `server.status`. Durations are seconds.
 * @typedef {object} Status
 * @property {string} version
 * @property {string} [node] Only in a cluster.
 * @property {number} rate
 * @property {number} avatars
 * @property {number} load
 * @property {{p50: number, p99: number}} tick_cost
 * @property {{missed: number, lost: number}} ticks
 * @property {{max: number}} tick_gap
 * @property {{count: number, longest_gap: number, cause?: string}} stalls
 */

/**
 * From `cluster.status`.
 * @typedef {object} Cluster
 * @property {string} node The one that serves this page.
 * @property {boolean} connected To NATS.
 * @property {ClusterNode[]} nodes
 * @property {number} orphans
 * @property {{model: string, copies: {nodes: string[]}[]}[]} differing
 */

/** @typedef {{name: string, avatars: number, capacity: number, relay: boolean, draining: boolean}} ClusterNode */

export {};
