'use client';

import { Check, Copy } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { buttonStyle } from './button-style';

export function CopyButton({ text, label }: { text: string; label: string }): ReactNode {
  const [isCopied, setCopied] = useState(false);
  const copy = async (): Promise<void> => {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  };
  return (
    <button
      type="button"
      aria-label={isCopied ? 'Copied' : label}
      title={label}
      className={buttonStyle('quiet')}
      onClick={() => void copy()}
    >
      {isCopied ? <Check aria-hidden /> : <Copy aria-hidden />}
    </button>
  );
}

export function Command({ children }: { children: string }): ReactNode {
  return (
    <div className="flex items-start gap-1 rounded-lg border bg-sunken pl-3">
      <code className="min-w-0 flex-1 py-2 text-xs wrap-anywhere text-soft">
        {children.split(' ').map((word, index) => (
          // A flag broken at its dash would read as two words.
          <span key={index}>
            {index > 0 && ' '}
            <span className="inline-block">{word}</span>
          </span>
        ))}
      </code>
      <CopyButton text={children} label="Copy the command" />
    </div>
  );
}
