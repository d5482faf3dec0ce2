import * as Popover from '@radix-ui/react-popover';
import type { Editor } from '@tiptap/core';
import { Link } from 'lucide-react';
import { useState } from 'react';
import { Failure } from '@/api/failure';
import { Button, IconButton } from '@/ui/Button';
import { Actions, Form, Submit, TextField } from '@/ui/Form';
import { isSafeLink, OUTSIDE_LINK } from '@/ui/links';

/** An address typed without a scheme, such as `example.com/plan`. */
const BARE_HOST = /^[\w-]+(?:\.[\w-]+)+(?::\d+)?(?:[/?#]|$)/;

export function LinkPopover({ editor, active }: { editor: Editor; active: boolean }) {
  const [open, setOpen] = useState(false);
  const current: string = open ? (editor.getAttributes('link').href ?? '') : '';

  async function apply(value: (name: string) => string) {
    const typed = value('href').trim();
    const href = BARE_HOST.test(typed) ? `https://${typed}` : typed;
    if (!href || !isSafeLink(href)) throw new Failure('invalid', 'Use a web, mailto: or tel: address.', 'href');
    if (editor.state.selection.empty && !active) {
      editor.commands.insertContent({ type: 'text', text: typed, marks: [{ type: 'link', attrs: { href } }] });
    } else {
      editor.chain().extendMarkRange('link').setLink({ href }).run();
    }
    setOpen(false);
  }

  function remove() {
    editor.commands.unsetLink();
    setOpen(false);
  }

  return (
    <Popover.Root open={open} onOpenChange={setOpen}>
      <Popover.Trigger asChild>
        <IconButton label="Link" icon={Link} className={active ? 'bg-accent-soft text-accent-ink!' : undefined} />
      </Popover.Trigger>
      <Popover.Portal>
        <Popover.Content
          aria-label="Link"
          sideOffset={6}
          collisionPadding={8}
          className="floating w-80 p-4"
          onCloseAutoFocus={(event) => {
            event.preventDefault();
            editor.commands.focus();
          }}
        >
          <Form label="Link" onSubmit={apply}>
            <TextField name="href" label="Address" placeholder="https://" defaultValue={current} autoComplete="off" />
            <Actions>
              <Submit size="small">Apply</Submit>
              {active && (
                <Button size="small" onClick={remove}>
                  Remove link
                </Button>
              )}
              {current && isSafeLink(current) && (
                <a href={current} className="link ml-auto text-[13px]" {...OUTSIDE_LINK}>
                  Open
                </a>
              )}
            </Actions>
          </Form>
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  );
}
