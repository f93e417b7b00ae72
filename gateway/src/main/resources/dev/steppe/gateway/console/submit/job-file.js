// Turns what was typed into a job.

import { ApiError, post, v1 } from '../core/api.js';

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

/** The names under which the gateway reports mistakes in the two texts. */
export const FILES = { source: 'input.hcl', variables: 'Variables' };

const MISTAKE = /^(?:Failed to parse job: )?(input\.hcl|Variables):(\d+):(\d+): (.*)$/gm;

/** @param {Error | undefined} error @returns {import('./editor.js').Mistake[]} those that have a place */
export function mistakesIn(error) {
  return [...(error?.message ?? '').matchAll(MISTAKE)].map(([, file, line, column, message]) => ({ file, line: Number(line), column: Number(column), message }));
}

function fromJson(source) {
  try {
    const parsed = JSON.parse(source);
    return parsed.Job ?? parsed;
  } catch (error) {
    const [, line, column] = /line (\d+) column (\d+)/.exec(error.message) ?? [];
    throw new ApiError(400, line ? `${FILES.source}:${line}:${column}: ${error.message}` : error.message);
  }
}

/** @returns {Promise<{job: any, submission: any}>} the job, and the text to keep beside it */
export async function readJob(source, variables, namespace) {
  const isJson = source.trimStart().startsWith('{');
  const job = isJson ? fromJson(source) : await post(v1`/jobs/parse`, { JobHCL: source, Variables: variables }, { namespace });
  if (!job.ID) {
    throw new ApiError(400, 'The job has no ID.');
  }
  return { job: { ...job, Namespace: job.Namespace || namespace }, submission: { Source: source, Format: isJson ? 'json' : 'hcl2', Variables: variables } };
}

/** The variables of a stored submission as one variable file. A flag's value has no type, so that is told by its look. */
export function variablesOf({ Variables, VariableFlags }) {
  const flags = Object.entries(VariableFlags ?? {});
  const literal = (value) => (/^[[{]/.test(value) ? value : JSON.stringify(value).replace(/[$%]\{/g, (opening) => opening[0] + opening));
  return [Variables, ...flags.map(([name, value]) => `${name} = ${literal(value)}`)].filter(Boolean).join('\n');
}
