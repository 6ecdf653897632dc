// dsh-gate for DeepSeek Harness: when a turn is about to close, asks the gate whether it may.
// `dsh-gate install dsh` writes this file, and replaces it.
import { spawn } from "node:child_process"
import { randomUUID } from "node:crypto"

const PROGRAM = "dsh-gate"
const TIMEOUT_SECONDS = 120

/** The judged turn and the twenty before it: the gate reads no further back. */
const HUMAN_TURNS = 21
const WANTED_EVENT = /^(?:assistant\/message$|(?:user|tool|job|turn|subagent|session)\/)/

/**
 * @typedef {{type: string, surfaceOp?: unknown, data?: {source?: {kind?: string}}}} SessionEvent
 * @typedef {{id: string, cwd?: string, version: number, origin?: string, delegationDepth?: number}} Header
 * @typedef {{header: Header, events?: SessionEvent[], snapshotEvents?(): SessionEvent[]}} Session
 * @typedef {{session: Session, steer(message: object): void}} Agent
 * @typedef {{agent: Agent, signal?: AbortSignal}} Stopping
 * @typedef {{decision?: string, reason?: string, systemMessage?: string}} Answer
 * @typedef {object} Context
 * @property {(event: string, listener: (stopping: Stopping) => Promise<void>) => void} on
 * @property {(service: string) => {locate(header: Header): {path: string}}} get
 */

export const name = "dsh-gate"

/** @param {Context} ctx */
export function apply(ctx) {
  ctx.on("agent/turn-stopping", async ({ agent, signal }) => {
    // A listener that throws would end the turn as an error.
    try {
      await gate(ctx, agent, signal)
    } catch (error) {
      if (signal?.aborted) return
      const cause = error instanceof Error ? error.message : String(error)
      console.error(`[dsh-gate] turn unverified: the gate could not run: ${cause}; try \`dsh-gate doctor\``)
    }
  })
}

/**
 * @param {Context} ctx
 * @param {Agent} agent
 * @param {AbortSignal | undefined} signal
 */
async function gate(ctx, agent, signal) {
  const { session } = agent
  const { header } = session
  // A subagent reports to its parent, whose own report is judged with the subagent's runs.
  if (header.origin === "subagent" || (header.delegationDepth ?? 0) > 0) return

  // The file on disk still lacks the final message, so the events come from memory.
  const events = session.snapshotEvents?.() ?? session.events
  if (!events) throw new Error("this release of dsh offers no session events")
  const start = startOfRecentTurns(events)
  const payload = {
    session_id: header.id,
    cwd: header.cwd,
    transcript_path: logPath(ctx, header),
    log_follows: true,
    has_older_turns: events.slice(0, start).some(isPrompt),
  }
  const recent = events.slice(start).filter((event) => WANTED_EVENT.test(event.type))
  const answer = await ask([payload, { type: "session", ...header }, ...recent.map(withoutStream)], signal)

  if (answer.systemMessage) console.error(answer.systemMessage)
  if (answer.decision !== "block" || !answer.reason || signal?.aborted) return
  agent.steer({
    id: randomUUID(),
    role: "user",
    content: [{ type: "text", text: answer.reason }],
    // Log format 4 rejects the kind "plugin", and dsh then loses the turn.
    source: header.version >= 4 ? { kind: `plugin:${name}` } : { kind: "plugin", plugin: name },
  })
}

/**
 * Compaction appends copies of old events, which have an object as their `surfaceOp`.
 * @param {SessionEvent | undefined} event
 */
function isPrompt(event) {
  return event?.type === "user/message" && event.data?.source?.kind === "user" && typeof event.surfaceOp !== "object"
}

/** @param {SessionEvent[]} events */
function startOfRecentTurns(events) {
  let prompts = 0
  for (let at = events.length - 1; at > 0; at--) {
    if (isPrompt(events[at]) && ++prompts === HUMAN_TURNS) return at
  }
  return 0
}

/**
 * A message's stream repeats its text, token by token.
 * @param {SessionEvent} event
 */
function withoutStream(event) {
  return event.type === "assistant/message" ? { ...event, data: { ...event.data, stream: undefined } } : event
}

/**
 * Subagents' logs lie beside this one. Failing that, the gate looks under DSH_HOME.
 * @param {Context} ctx
 * @param {Header} header
 */
function logPath(ctx, header) {
  try {
    return ctx.get("sessionPersistence").locate(header).path
  } catch {
    return undefined
  }
}

/**
 * @param {object[]} rows
 * @param {AbortSignal | undefined} signal
 * @returns {Promise<Answer>}
 */
function ask(rows, signal) {
  return new Promise((resolve, reject) => {
    const lines = rows.map((row) => `${JSON.stringify(row)}\n`)
    const args = ["hook", "dsh", "--timeout", String(TIMEOUT_SECONDS)]
    const child = spawn(PROGRAM, args, { signal, timeout: TIMEOUT_SECONDS * 1000, windowsHide: true })
    child.on("error", reject)
    let stdout = ""
    let stderr = ""
    child.stdout.setEncoding("utf8").on("data", (text) => (stdout += text))
    child.stderr.setEncoding("utf8").on("data", (text) => (stderr = (stderr + text).slice(-300)))
    child.on("close", (code, killedBy) => {
      if (code !== 0) return reject(new Error(`${PROGRAM} ended with ${code ?? killedBy} ${stderr}`.trim()))
      try {
        resolve(JSON.parse(stdout.trim() || "{}"))
      } catch {
        reject(new Error(`${PROGRAM} did not answer in JSON`))
      }
    })
    child.stdin.on("error", () => {}) // The gate may answer without reading to the end.
    for (const line of lines) child.stdin.write(line)
    child.stdin.end()
  })
}
