// The sign-in page is plain HTML, so that no anonymous request has to reach Next's pages.
import type { ServerResponse } from 'node:http';
import { markup, type Markup } from '@/lib/text/markup';
import { STYLE } from '@/lib/text/page-style';

const OWN_STYLE = `
main { max-width: 400px; padding-top: 14vh }
main > * + *, form > * + * { margin-top: 14px }
img { display: block }
label { display: block; font-size: 13px; font-weight: 500 }
input, button, .button { display: block; width: 100%; height: 38px; border-radius: 8px; font: inherit }
input { margin-top: 6px; padding: 0 12px; border: 1px solid var(--faint); background: var(--card); color: inherit }
button, .button { border: 0; background: #5145e5; color: #fff; font-weight: 500; cursor: pointer;
  line-height: 38px; text-align: center; text-decoration: none }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 2px }
details form { margin-top: 14px }
code { font: 12px ui-monospace, monospace; color: var(--soft) }
small { display: block }
.place { display: block; margin-top: 6px; padding: 8px 12px; border: 1px solid var(--line); border-radius: 8px;
  background: var(--sunken); user-select: all }
`;

type SignInPage = {
  /** `file` is the path of the local token's file, or null if the token came from `--local-token`. */
  method: { type: 'token' | 'oidc' } | { type: 'local'; file: string | null };
  next: string;
  problem: string | null;
  isUnencrypted: boolean;
};

function localInstructions(file: string | null): Markup {
  const place = file
    ? markup`the token from this file:<code class="place">${file}</code>`
    : markup`the token that you gave it in <code>--local-token</code> or <code>TAGTRAIL_LOCAL_TOKEN</code>.`;
  return markup`<p>This server uses the credentials in your kubeconfig, so it asks for a token to confirm that you are the person who started it.</p>
<p>Open the link that Tagtrail printed when it started, or paste ${place}</p>`;
}

function signInHtml({ method, next, problem, isUnencrypted }: SignInPage): string {
  const [hasProvider, isLocal] = [method.type === 'oidc', method.type === 'local'];
  const form = markup`<form method="post" action="/auth/sign-in">
<input type="hidden" name="next" value="${next}" hidden style="display: none">
<label>${isLocal ? 'Token' : 'Kubernetes token'}<input type="password" name="token" required autocomplete="off" ${!hasProvider && markup`autofocus`}></label>
<button>${hasProvider ? 'Sign in with the token' : 'Sign in'}</button>
${!isLocal && markup`<small>Use any token that the cluster accepts, such as the output of <code>kubectl create token NAME</code>.</small>`}
${isUnencrypted && markup`<small class="warning">This page is not encrypted, so anyone who can watch the network could read your token.</small>`}</form>`;
  const provider = markup`<a class="button" href="/auth/oidc?${new URLSearchParams({ next }).toString()}">Sign in</a>
<details><summary>Use a token instead</summary>${form}</details>`;
  return markup`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>Sign in · Tagtrail</title><link rel="icon" href="/icon.svg"><style>${{ markup: STYLE + OWN_STYLE }}</style></head>
<body><main><img src="/icon.svg" alt="" width="36" height="36"><h1>Sign in to Tagtrail</h1>
${method.type === 'local' ? localInstructions(method.file) : markup`<p>Your Kubernetes roles decide what you can see and change.</p>`}
${problem !== null && markup`<p role="alert" class="critical">${problem}</p>`}
${hasProvider ? provider : form}</main></body></html>
`.markup;
}

export function sendSignInPage(response: ServerResponse, status: number, page: SignInPage): void {
  response.writeHead(status, { 'content-type': 'text/html; charset=utf-8' }).end(signInHtml(page));
}
