import { type Editor, useEditorState } from '@tiptap/react';
import { ChevronDown, Plus, Table } from 'lucide-react';
import { Button, IconButton } from '@/ui/Button';
import { Menu, MenuChoices, MenuItem } from '@/ui/Menu';
import { BLOCKS, type Command, HISTORY, INSERTS, MARKS, STYLES, TABLE_EDITS, TEXT } from './commands';
import { LinkPopover } from './LinkPopover';

export function Toolbar({ editor, disabled }: { editor: Editor; disabled: boolean }) {
  const { active, inTable, inLink } = useEditorState({
    editor,
    selector: () => ({
      active: [...STYLES, ...MARKS, ...BLOCKS].filter((each) => each.isActive?.(editor)).map(({ label }) => label),
      inTable: editor.isActive('table'),
      inLink: editor.isActive('link'),
    }),
  });
  const style = STYLES.find(({ label }) => active.includes(label));

  const run = (command: Command) => command.run(editor.chain().focus()).run();
  const focusEditor = (event: Event) => {
    event.preventDefault();
    editor.commands.focus();
  };
  const button = (command: Command) => (
    <IconButton
      key={command.label}
      label={command.label}
      icon={command.icon}
      aria-pressed={command.isActive && active.includes(command.label)}
      onMouseDown={(event) => event.preventDefault()}
      onClick={() => run(command)}
    />
  );

  return (
    <fieldset
      aria-label="Formatting"
      disabled={disabled}
      className="flex min-w-0 shrink-0 items-center gap-0.5 overflow-x-auto border-b px-3 py-1.5 [scrollbar-width:none]"
    >
      <Menu
        onCloseAutoFocus={focusEditor}
        trigger={
          <Button variant="ghost" size="small" className="w-28 justify-between">
            <span className="sr-only">Style: </span>
            {(style ?? TEXT).label}
            <ChevronDown />
          </Button>
        }
      >
        <MenuChoices label="Style" choices={STYLES} chosen={style} onChoose={run} />
      </Menu>
      <Divider />
      {MARKS.map(button)}
      <LinkPopover editor={editor} active={inLink} />
      <Divider />
      {BLOCKS.map(button)}
      <Menu
        onCloseAutoFocus={focusEditor}
        trigger={inTable ? <IconButton label="Edit table" icon={Table} /> : <IconButton label="Insert" icon={Plus} />}
      >
        {(inTable ? TABLE_EDITS : INSERTS).map((command) => (
          <MenuItem key={command.label} icon={command.icon} onSelect={() => run(command)}>
            {command.label}
          </MenuItem>
        ))}
      </Menu>
      <Divider />
      {HISTORY.map(button)}
    </fieldset>
  );
}

function Divider() {
  return <span className="mx-1.5 h-4 border-l" />;
}
