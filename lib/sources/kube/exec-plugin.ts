// Runs a kubeconfig's credential plugin. The Kubernetes client's runner is not used, because it hides the
// plugin's prompts while the plugin waits for the user.
import { execFile } from 'node:child_process';
import { z } from 'zod';
import type { KubeconfigTarget } from './kubeconfig';
import { redact } from '@/lib/text/redact';
import { MINUTE, SECOND } from '@/lib/text/time';
import { withoutEscapes } from '@/lib/text/words';
import { KubeError } from './api';

/** The plugin's timeout, which is long enough for a person to sign in with a browser. */
const LONGEST_RUN = 10 * MINUTE;
/** After this long, the plugin's standard error is printed, because it is probably prompting the user. */
const PROMPT_AFTER = 2 * SECOND;
const LONGEST_MESSAGE = 1000;

const credentialSchema = z.object({
  status: z.object({
    token: z.string().nullish(),
    clientCertificateData: z.string().nullish(),
    clientKeyData: z.string().nullish(),
    expirationTimestamp: z.string().nullish(),
  }),
});

export type PluginCredential = z.infer<typeof credentialSchema>['status'];
/** `errorOutput` returns what the plugin has written to standard error so far. */
export type PluginRun = { credential: Promise<PluginCredential>; errorOutput(): string };

export function runPlugin(
  { cluster }: KubeconfigTarget,
  exec: NonNullable<KubeconfigTarget['user']['exec']>,
): PluginRun {
  const spec = { interactive: false, ...(exec.provideClusterInfo && { cluster }) };
  const env = {
    ...process.env,
    ...Object.fromEntries((exec.env ?? []).map(({ name, value }) => [name, value])),
    KUBERNETES_EXEC_INFO: JSON.stringify({
      apiVersion: exec.apiVersion,
      kind: 'ExecCredential',
      spec,
    }),
  };
  let [errors, shown] = ['', 0];
  const errorOutput = (): string =>
    redact(withoutEscapes(errors)).replace(/\s+/g, ' ').trim().slice(-LONGEST_MESSAGE);

  const credential = new Promise<PluginCredential>((resolve, reject) => {
    const fail = (reason: string): void =>
      reject(
        new KubeError(
          'credentials',
          `The credential plugin ${exec.command} failed: ${reason.replace(/\.?$/, '.')}`,
        ),
      );
    // The prompt is printed without redaction, because a sign-in link does not work without its parameters.
    const prompting = setInterval(() => {
      process.stderr.write(errors.slice(shown));
      shown = errors.length;
    }, PROMPT_AFTER).unref();
    const end = (): void => void child.kill();
    const child = execFile(
      exec.command,
      exec.args ?? [],
      { env, timeout: LONGEST_RUN },
      (error, output) => {
        clearInterval(prompting);
        process.off('exit', end);
        if (error?.code === 'ENOENT')
          return fail(`it is not installed. ${exec.installHint ?? ''}`.trim());
        if (error)
          return fail(
            errorOutput() ||
              `it exited with ${error.signal ?? error.code} and printed no error message`,
          );
        try {
          resolve(credentialSchema.parse(JSON.parse(output)).status);
        } catch {
          // The parser's error is not shown, because it would quote the output, which may contain the token.
          fail('its output is not an ExecCredential');
        }
      },
    );
    process.once('exit', end);
    child.stdin?.end();
    child.stderr?.on('data', (piece: string) => (errors += piece));
  });
  return { credential, errorOutput };
}
