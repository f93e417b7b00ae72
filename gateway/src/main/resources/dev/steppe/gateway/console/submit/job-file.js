// Turns what was typed into a job.

import { post, v1 } from '../core/api.js';

/** @import { Draft } from './draft.js' */

export const EXAMPLE = `job "hello" {
  group "greeter" {
    count = 2

    task "say" {
      driver = "raw_exec"

      config {
        command = "/bin/sh"
        args    = ["-c", "while true; do date; sleep 1; done"]
      }

      resources {
        cpu    = 50
        memory = 32
      }
    }
  }
}
`;

/**
 * Parses and validates a job file. There is a job only if there are no mistakes.
 * @param {Draft} draft
 */
export async function readJob({ source, variables, namespace }) {
  /** @type {Api.JobFileReading} */
  const { Job, Mistakes, Format } = await post(v1`/steppe/job-file`, { JobHCL: source, Variables: variables }, { namespace });
  return {
    job: Job && { ...Job, Namespace: Job.Namespace || namespace, Stop: false },
    mistakes: Mistakes,
    submission: { Source: source, Format, Variables: variables },
  };
}

/**
 * Gives their lines to the problems for which the cluster refused a plan, such as a driver that no node has.
 * @param {Draft} draft
 * @param {Failure} refusal thrown again if it lists none
 */
export async function locateProblems({ source, variables, namespace }, refusal) {
  const Problems = refusal.status === 400 ? refusal.message.match(/(?<=^\* ).*(?:\n(?!\* ).*)*/gm) : null;
  if (!Problems) {
    throw refusal;
  }
  /** @type {Api.JobFileReading} */
  const { Mistakes } = await post(v1`/steppe/job-file`, { JobHCL: source, Variables: variables, Problems }, { namespace }).catch(() => Promise.reject(refusal));
  return Mistakes;
}

/**
 * A submission's variables as one variable file. A flag's value has no type, so its first character decides.
 * @param {Api.JobSubmission} submission
 */
export function variablesOf({ Variables, VariableFlags }) {
  const flags = Object.entries(VariableFlags ?? {});
  /** @param {string} value */
  const literal = (value) => (/^[[{]/.test(value) ? value : JSON.stringify(value).replace(/[$%]\{/g, (opening) => opening[0] + opening));
  return [Variables, ...flags.map(([name, value]) => `${name} = ${literal(value)}`)].filter(Boolean).join('\n');
}
