import { Check, Copy } from 'lucide-react';
import { useId, useRef, useState } from 'react';
import { Button } from './Button';
import { copyText } from './clipboard';

/** A link or token that the server shows only once. */
export function Secret({ label, value, note }: { label: string; value: string; note: string }) {
  const id = useId();
  const input = useRef<HTMLInputElement>(null);
  const [copied, setCopied] = useState<string>();

  async function copy() {
    input.current?.select();
    if (await copyText(value)) setCopied(value);
  }

  return (
    <div className="mb-3 animate-appear rounded-xl bg-accent-soft p-4">
      <label htmlFor={id} className="text-[13px] font-medium">
        {label}
      </label>
      <div className="mt-1.5 flex gap-2">
        <input
          id={id}
          ref={input}
          readOnly
          value={value}
          className="control font-mono"
          onFocus={(event) => event.target.select()}
        />
        <Button icon={copied === value ? Check : Copy} onClick={copy}>
          {copied === value ? 'Copied' : 'Copy'}
        </Button>
      </div>
      <p className="mt-2 text-[13px] text-muted">{note}</p>
    </div>
  );
}
