// dsh-gate for OpenCode, which has no stop hook: when a session goes idle, asks the gate about
// its last turn, and sends a block back as a hidden prompt.
// `dsh-gate install opencode` writes this file, and replaces it.
import { spawn } from "node:child_process"

const PROGRAM = "dsh-gate"
const TIMEOUT_SECONDS = 120

/** The judged turn and the twenty before it: the gate reads no further back. */
const HUMAN_TURNS = 21
const MAX_SUBAGENTS = 256

/**
 * @typedef {{type: string, synthetic?: boolean, state?: {metadata?: {sessionId?: unknown}}}} Part
 * @typedef {{info: {id: string, role: string, agent?: string, model?: object}, parts: Part[]}} Message
 * @typedef {{parentID?: string, directory?: string}} SessionInfo
 * @typedef {{path: {id: string}, body?: object}} Request
 * @typedef {{decision?: string, reason?: string, systemMessage?: string}} Answer
 * @typedef {{type: string, properties: {sessionID: string}}} BusEvent
 * @typedef {object} Client
 * @property {{
 *   get(request: Request): Promise<{data?: SessionInfo}>,
 *   messages(request: Request): Promise<{data?: Message[]}>,
 *   prompt(request: Request): Promise<{error?: unknown}>,
 * }} session
 * @property {{showToast(request: {body: object}): Promise<unknown>}} tui
 * @property {{log(request: {body: object}): Promise<unknown>}} app
 */

/**
 * OpenCode takes every export for a plugin, so this is the only one.
 * @param {{client: Client, directory: string}} input
 */
export const DshGate = async ({ client, directory }) => {
  /** @type {Map<string, string>} By session, the last message judged: idle can fire twice. */
  const judged = new Map()
  /** @type {Set<Promise<void>>} */
  const pending = new Set()

  /** @param {string} id */
  async function gate(id) {
    const { info, messages } = await exportOf(client, id)
    const last = messages.at(-1)?.info
    // A subagent reports to its parent, whose own report is judged with the subagent's runs.
    if (info.parentID || last?.role !== "assistant" || judged.get(id) === last.id) return
    judged.set(id, last.id)

    const prompts = messages.filter(isPrompt)
    const first = prompts.at(-HUMAN_TURNS)
    const recent = first ? messages.slice(messages.indexOf(first)) : messages
    const payload = {
      session_id: id,
      cwd: info.directory ?? directory,
      log_follows: true,
      has_older_turns: prompts.length > HUMAN_TURNS,
    }
    const answer = await ask([payload, { info, messages: recent, children: await subagents(client, recent) }])

    if (answer.systemMessage) await tell(client, answer.systemMessage)
    if (answer.decision !== "block" || !answer.reason) return
    if ((await exportOf(client, id)).messages.at(-1)?.info.id !== last.id) {
      return tell(client, "[dsh-gate] turn unverified: it failed, but a new prompt came before the block")
    }
    // Without these the retry would go to the default agent, which may be allowed more.
    const { agent, model } = prompts.at(-1)?.info ?? {}
    const parts = [{ type: "text", text: answer.reason, synthetic: true }]
    const { error } = await client.session.prompt({ path: { id }, body: { agent, model, parts } })
    if (error) throw new Error(`OpenCode refused the block: ${JSON.stringify(error)}`)
  }

  return {
    /** @param {{event: BusEvent}} input */
    event: async ({ event }) => {
      if (event.type !== "session.idle") return
      const task = gate(event.properties.sessionID)
        .catch((error) => {
          const cause = error instanceof Error ? error.message : String(error)
          return tell(client, `[dsh-gate] turn unverified: the gate could not run: ${cause}; try \`dsh-gate doctor\``)
        })
        .finally(() => pending.delete(task))
      pending.add(task)
    },
    dispose: async () => {
      while (pending.size > 0) await Promise.all(pending)
    },
  }
}

/** @param {Message} message */
function isPrompt({ info, parts }) {
  return info.role === "user" && parts.some((part) => part.type === "text" && !part.synthetic)
}

/**
 * A session in the shape of `opencode export`.
 * @param {Client} client
 * @param {string} id
 */
async function exportOf(client, id) {
  const request = { path: { id } }
  const [info, messages] = await Promise.all([client.session.get(request), client.session.messages(request)])
  if (!info.data || !messages.data) throw new Error(`OpenCode did not hand over the session ${id}`)
  return { info: info.data, messages: messages.data }
}

/**
 * The sessions that these messages started, at any depth. The gate reports one that is missing.
 * @param {Client} client
 * @param {Message[]} messages
 */
async function subagents(client, messages) {
  /** @param {Message[]} within */
  const started = (within) => within.flatMap(({ parts }) => parts.map((part) => part.state?.metadata?.sessionId))
  const ids = new Set(started(messages).reverse())
  const found = []
  for (const id of ids) {
    if (typeof id !== "string" || found.length >= MAX_SUBAGENTS) continue
    const child = await exportOf(client, id).catch(() => undefined)
    if (!child) continue
    found.push(child)
    for (const inner of started(child.messages)) ids.add(inner)
  }
  return found
}

/**
 * A toast for whoever is watching, and a line in OpenCode's log.
 * @param {Client} client
 * @param {string} message
 */
async function tell(client, message) {
  const toast = async () => client.tui.showToast({ body: { message, variant: "warning", duration: 15_000 } })
  const log = async () => client.app.log({ body: { service: "dsh-gate", level: "warn", message } })
  await Promise.allSettled([toast(), log()])
}

/**
 * @param {object[]} rows
 * @returns {Promise<Answer>}
 */
function ask(rows) {
  return new Promise((resolve, reject) => {
    const input = rows.map((row) => `${JSON.stringify(row)}\n`).join("")
    const args = ["hook", "opencode", "--timeout", String(TIMEOUT_SECONDS)]
    const child = spawn(PROGRAM, args, { timeout: TIMEOUT_SECONDS * 1000, windowsHide: true })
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
    child.stdin.end(input)
  })
}
