import type { Database } from 'better-sqlite3';
import { dataOf } from '@/lib/model/mentions';
import type { Text } from '@/lib/text/spans';
import { ownWords } from '@/lib/text/words';

// Finds the objects that a sentence of format 1 names, so that they stay hidden from other tenants.

const NAMESPACE = '[a-z0-9][a-z0-9-]*';

/** Matches `namespace/name` or `Kind/namespace/name`, unless it is part of a path, a URL or an image name. */
const MENTION = new RegExp(
  String.raw`(?<![\w./:@-])([A-Z][A-Za-z0-9]*/)?(${NAMESPACE})/(\w(?:[\w.:-]*\w)?)(?![\w/@-]|[.:]\w)`,
  'g',
);

/** Matches the words that format 1 wrote directly before an object's name. */
const KIND_BEFORE =
  /(automation|repository|policy|receiver|kustomization|release|deployment|statefulset|daemonset|cronjob|dependency|secret|configmap|helmchart) ['"]?$/i;

const FILE = /\.(ya?ml|json)(:\d+)?$/;

type Tracked = { namespace: string; name: string; spec: string | null };

type AutomationSpec = {
  sourceRef?: { name?: string; namespace?: string };
  git?: { checkout?: { ref?: { branch?: string } }; push?: { branch?: string } };
  update?: { path?: string };
};

export class Mentions {
  private readonly namespaces: Set<string>;
  /**
   * The source, branches and path from each automation's spec, stored as `NAMESPACE TEXT`. Tenants of that
   * namespace can already see them, so they are not hidden.
   */
  private readonly ownTexts = new Set<string>();

  constructor(database: Database, cluster: string) {
    const select = `SELECT namespace, name, track -> 'spec' AS spec FROM objects WHERE cluster = ?`;
    const objects = database.prepare<[string], Tracked>(select).all(cluster);
    const elsewhere = `SELECT namespace FROM audit WHERE cluster = :cluster
      UNION SELECT value FROM incidents, json_each(namespaces) WHERE cluster = :cluster
      UNION SELECT value FROM shares, json_each(namespaces) WHERE cluster = :cluster`;
    this.namespaces = new Set(database.prepare<object, string>(elsewhere).pluck().all({ cluster }));
    for (const { namespace, spec } of objects) {
      const { sourceRef, git, update } = (JSON.parse(spec ?? 'null') ?? {}) as AutomationSpec;
      const sourceNamespace = sourceRef?.namespace ?? namespace;
      this.namespaces.add(namespace).add(sourceNamespace);
      const texts = [
        `${sourceNamespace}/${sourceRef?.name}`,
        git?.checkout?.ref?.branch,
        git?.push?.branch,
        update?.path?.replace(/^\.?\/|\/$/g, ''),
      ];
      for (const text of texts) this.ownTexts.add(`${namespace} ${text}`);
    }
  }

  /**
   * Wraps each mentioned object in a span that can be hidden. Objects in `readers`, the namespaces that every
   * reader may see, are left as plain text.
   */
  inText(text: string, readers: readonly (string | null)[]): Text | string {
    const spans: Text[] = [];
    let end = 0;
    let listEnd = -1;
    for (const {
      0: mention,
      1: kind = '',
      2: namespace = '',
      3: name = '',
      index,
    } of text.matchAll(MENTION)) {
      const continuesList = listEnd >= 0 && /^(, | and )$/.test(text.slice(listEnd, index));
      const isObject = kind
        ? !FILE.test(name)
        : !name.includes(':') &&
          !FILE.test(name) &&
          (this.namespaces.has(namespace) ||
            continuesList ||
            KIND_BEFORE.test(text.slice(0, index)));
      if (!isObject) continue;
      listEnd = index + mention.length;
      const key = `${namespace}/${name}`;
      if (readers.some((each) => each === namespace || this.ownTexts.has(`${each} ${key}`)))
        continue;
      spans.push(
        ownWords(text.slice(end, index) + kind),
        dataOf({ kind: '', namespace, name }, key),
      );
      end = listEnd;
    }
    return spans.length === 0 ? text : [...spans, ownWords(text.slice(end))];
  }
}
