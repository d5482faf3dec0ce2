// Forms that show a failure at the input that the server names, or else above their buttons.

import { CircleAlert } from 'lucide-react';
import { type ComponentProps, createContext, type ReactNode, use, useId, useState } from 'react';
import { Failure } from '@/api/failure';
import { Button } from './Button';
import { classes } from './classes';
import { Detail } from './Detail';
import { Select } from './Select';

type FormState = { busy: boolean; error?: { text: string; field: string | undefined } };

const FormContext = createContext<FormState>({ busy: false });

type FormProps = {
  label: string;
  onSubmit: (value: (name: string) => string, form: HTMLFormElement) => Promise<unknown>;
  children: ReactNode;
};

export function Form({ label, onSubmit, children }: FormProps) {
  const [state, setState] = useState<FormState>({ busy: false });

  async function submit(form: HTMLFormElement) {
    const values = new FormData(form);
    setState({ busy: true });
    try {
      await onSubmit((name) => String(values.get(name) ?? ''), form);
      setState({ busy: false });
    } catch (error) {
      const { message, field } = Failure.from(error);
      const input = field ? form.elements.namedItem(field) : null;
      if (input instanceof HTMLElement) input.focus();
      setState({ busy: false, error: { text: message, field: input ? field : undefined } });
    }
  }

  return (
    <form
      aria-label={label}
      className="flex flex-col gap-4"
      onSubmit={(event) => {
        event.preventDefault();
        if (!state.busy) void submit(event.currentTarget);
      }}
    >
      <FormContext value={state}>{children}</FormContext>
    </form>
  );
}

type FieldProps = { name: string; label: string; hint?: ReactNode };
type ControlProps = Pick<ComponentProps<'input'>, 'id' | 'name' | 'aria-invalid' | 'aria-describedby'>;

function Field({ name, label, hint, children }: FieldProps & { children: (control: ControlProps) => ReactNode }) {
  const id = useId();
  const { error } = use(FormContext);
  const fault = error?.field === name ? error.text.replaceAll(`\`${name}\``, label) : undefined;
  const note = `${id}-note`;
  return (
    <div className="flex flex-col gap-1.5">
      <label htmlFor={id} className="text-[13px] font-medium">
        {label}
      </label>
      {children({ id, name, 'aria-invalid': Boolean(fault), 'aria-describedby': fault || hint ? note : undefined })}
      {fault ? (
        <p id={note} role="alert" className="text-[13px] text-danger">
          <Detail text={fault} />
        </p>
      ) : (
        hint && (
          <p id={note} className="text-[13px] text-faint">
            {hint}
          </p>
        )
      )}
    </div>
  );
}

export function TextField({ name, label, hint, ...rest }: FieldProps & ComponentProps<'input'>) {
  return (
    <Field name={name} label={label} hint={hint}>
      {(control) => <input className="control" {...control} {...rest} />}
    </Field>
  );
}

export function TextAreaField({ name, label, hint, ...rest }: FieldProps & ComponentProps<'textarea'>) {
  return (
    <Field name={name} label={label} hint={hint}>
      {(control) => <textarea className="control" {...control} {...rest} />}
    </Field>
  );
}

export function SelectField({ name, label, hint, ...rest }: FieldProps & ComponentProps<'select'>) {
  return (
    <Field name={name} label={label} hint={hint}>
      {(control) => <Select {...control} {...rest} />}
    </Field>
  );
}

export function Alert({ text }: { text: string }) {
  return (
    <div role="alert" className="flex gap-2 rounded-lg bg-danger-soft px-3 py-2 text-[13px]/5 text-danger">
      <CircleAlert className="mt-0.5" />
      <p className="min-w-0 wrap-anywhere">
        <Detail text={text} />
      </p>
    </div>
  );
}

/** A form's buttons, under any failure that belongs to no one input. */
export function Actions({ className, children }: { className?: string; children: ReactNode }) {
  const { error } = use(FormContext);
  return (
    <>
      {error && !error.field && <Alert text={error.text} />}
      <div className={classes('mt-1 flex flex-wrap items-center gap-2', className)}>{children}</div>
    </>
  );
}

export function Submit(props: ComponentProps<typeof Button>) {
  return <Button type="submit" variant="primary" busy={use(FormContext).busy} {...props} />;
}
