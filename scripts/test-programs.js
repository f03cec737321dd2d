// Finds the external programs that the tests need. Missing programs for the test cluster (the "lab") are
// downloaded from conda-forge if possible.
import { accessSync, constants, existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { run } from './prepare.js';

/** Maps each program to the conda-forge package that provides it. */
const LAB_PACKAGES = {
  etcd: 'etcd',
  'kube-apiserver': 'kubernetes-server=1.34',
  kubectl: 'kubernetes-client=1.34',
  flux: 'flux=2.8',
  helm: 'kubernetes-helm',
  prometheus: 'prometheus',
  openssl: 'openssl',
  nginx: 'nginx',
  traefik: 'traefik',
  git: 'git',
};
/** The headless shell comes first, because it needs a third less CPU time than the full browser. */
const CHROMIUM_NAMES = [
  'chromium-headless-shell',
  'chromium',
  'chromium-browser',
  'google-chrome',
  'google-chrome-stable',
];
const LAB_FOLDER = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'tagtrail', 'lab');

export function which(program) {
  const candidates = (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => join(folder, program));
  return candidates.find((file) => {
    try {
      accessSync(file, constants.X_OK);
      return true;
    } catch {
      return false;
    }
  });
}

/**
 * Puts the test cluster's programs on PATH. Returns installation instructions if any are missing, or else
 * null.
 */
export function prepareLab() {
  process.env.PATH += delimiter + join(LAB_FOLDER, 'bin');
  const missing = () => Object.keys(LAB_PACKAGES).filter((program) => !which(program));
  const installer = ['micromamba', 'mamba', 'conda'].find(which);
  if (missing().length > 0 && installer) {
    console.log(`Fetching ${missing().join(', ')} from conda-forge.`);
    const verb = existsSync(join(LAB_FOLDER, 'conda-meta')) ? 'install' : 'create';
    const packages = missing().map((program) => LAB_PACKAGES[program]);
    run(installer, [
      verb,
      '-y',
      '-q',
      '-p',
      LAB_FOLDER,
      '--override-channels',
      '-c',
      'conda-forge',
      ...packages,
    ]);
  }
  if (missing().length === 0) return null;
  const remedy = installer
    ? `${installer} could not fetch them`
    : 'or install micromamba so that npm test can download them';
  return `${missing().join(', ')} not found. Put them on PATH (${remedy}).`;
}

/** Like `prepareLab`, but it also looks for the programs that only the drill needs. */
export function prepareDrill() {
  const sources = {
    'kube-controller-manager': 'It comes with kube-apiserver, in the Kubernetes server binaries.',
    'docker-registry':
      'Install it (apt install docker-registry), or link that name to the CNCF Distribution registry.',
  };
  const labError = prepareLab();
  const missing = Object.keys(sources).find((program) => !which(program));
  return labError ?? (missing ? `${missing} not found on PATH. ${sources[missing]}` : null);
}

/** Finds Chromium and sets CHROMIUM_PATH. Returns installation instructions if it is missing, or else null. */
export async function prepareChromium() {
  const { chromium } = await import('@playwright/test');
  const candidates = process.env.CHROMIUM_PATH
    ? [process.env.CHROMIUM_PATH]
    : [...CHROMIUM_NAMES.map(which), chromium.executablePath()];
  const found = candidates.find((file) => file && existsSync(file));
  if (!found)
    return 'Chromium not found. Install it (apt install chromium, or npx playwright install chromium), or set CHROMIUM_PATH.';
  process.env.CHROMIUM_PATH = found;
  return null;
}
