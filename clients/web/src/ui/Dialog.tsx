import * as Primitive from '@radix-ui/react-dialog';
import { X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Button, IconButton } from './Button';
import { Actions, Form, Submit } from './Form';

type ModalProps = { className: string; onClose: () => void; children: ReactNode };

/** A modal surface that is open while it is mounted. It must contain a `ModalTitle`. */
export function Modal({ className, onClose, children }: ModalProps) {
  // The library gives focus back only to its own trigger, and these open from anywhere.
  const [opener] = useState(document.activeElement);
  return (
    <Primitive.Root open onOpenChange={onClose}>
      <Primitive.Portal>
        <Primitive.Overlay className="fixed inset-0 z-50 animate-appear bg-scrim" />
        <Primitive.Content
          aria-describedby={undefined}
          className={className}
          onCloseAutoFocus={(event) => {
            event.preventDefault();
            if (opener instanceof HTMLElement && document.activeElement === document.body) opener.focus();
          }}
        >
          {children}
        </Primitive.Content>
      </Primitive.Portal>
    </Primitive.Root>
  );
}

export const ModalTitle = Primitive.Title;

type DialogProps = { title: string; description: string; onClose: () => void; children: ReactNode };

export function Dialog({ title, description, onClose, children }: DialogProps) {
  return (
    <Modal
      onClose={onClose}
      className="floating fixed inset-x-4 top-[12dvh] mx-auto max-h-[80dvh] max-w-md overflow-y-auto p-6"
    >
      <ModalTitle className="pr-8 text-base font-semibold wrap-anywhere">{title}</ModalTitle>
      <p className="mt-1 mb-5 text-muted">{description}</p>
      {children}
      <IconButton label="Close" icon={X} className="absolute top-5 right-5" onClick={onClose} />
    </Modal>
  );
}

export function DialogActions({ action, danger }: { action: string; danger?: boolean }) {
  return (
    <Actions className="justify-end">
      <Primitive.Close asChild>
        <Button>Cancel</Button>
      </Primitive.Close>
      <Submit variant={danger ? 'danger' : 'primary'}>{action}</Submit>
    </Actions>
  );
}

type ConfirmProps = {
  /** The verb, such as "Remove". */
  action: string;
  /** What it is done to, such as a name. */
  subject: string;
  consequence: string;
  onConfirm: () => Promise<unknown>;
};

/** A button for something that cannot be undone, which asks first. */
export function ConfirmButton({ action, subject, consequence, onConfirm }: ConfirmProps) {
  const [asking, setAsking] = useState(false);
  const close = () => setAsking(false);
  return (
    <>
      <Button variant="ghost" size="small" aria-label={`${action} ${subject}`} onClick={() => setAsking(true)}>
        {action}
      </Button>
      {asking && (
        <Dialog title={`${action} ${subject}?`} description={consequence} onClose={close}>
          <Form label="Confirm" onSubmit={() => onConfirm().then(close)}>
            <DialogActions action={action} danger />
          </Form>
        </Dialog>
      )}
    </>
  );
}
