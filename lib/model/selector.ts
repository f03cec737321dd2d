export type Requirement = { key: string; operator: string; values: string[] };
export type Selector = readonly Requirement[];

const OPERATORS: Record<string, (label: string | undefined, values: string[]) => boolean> = {
  In: (label, values) => label !== undefined && values.includes(label),
  NotIn: (label, values) => label === undefined || !values.includes(label),
  Exists: (label) => label !== undefined,
  DoesNotExist: (label) => label === undefined,
};

export function matches(selector: Selector, labels: Record<string, string>): boolean {
  return selector.every(({ key, operator, values }) =>
    OPERATORS[operator]?.(Object.hasOwn(labels, key) ? labels[key] : undefined, values),
  );
}

/** A Kubernetes LabelSelector; null when it has an operator that does not exist. */
export function labelSelector(
  matchLabels: Record<string, string>,
  expressions: Requirement[] = [],
): Selector | null {
  if (!expressions.every(({ operator }) => Object.hasOwn(OPERATORS, operator))) return null;
  const exact = Object.entries(matchLabels).map(([key, value]): Requirement => ({
    key,
    operator: 'In',
    values: [value],
  }));
  return [...exact, ...expressions];
}

function parseRequirement(text: string): Requirement | null {
  const [, negation, bare] = /^(!?)\s*([\w./-]+)$/.exec(text) ?? [];
  if (bare) return { key: bare, operator: negation ? 'DoesNotExist' : 'Exists', values: [] };

  const [, key, operator, values = ''] =
    /^([\w./-]+)\s*(==?|!=)\s*([\w.-]*)$/.exec(text) ??
    /^([\w./-]+)\s+(in|notin)\s*\(([^()]*)\)$/.exec(text) ??
    [];
  if (!key) return null;
  return {
    key,
    operator: operator === '!=' || operator === 'notin' ? 'NotIn' : 'In',
    values: values.split(',').map((value) => value.trim()),
  };
}

/** Parses a selector in the syntax of `kubectl -l`. Returns null if the text is not a valid selector. */
export function parseSelector(text: string): Selector | null {
  if (!text.trim()) return [];
  const requirements = text.split(/,(?![^()]*\))/).map((part) => parseRequirement(part.trim()));
  return requirements.every((requirement) => requirement !== null) ? requirements : null;
}
