import { CircleAlert } from 'lucide-react';
import { Component, type ReactNode, Suspense } from 'react';
import { Button } from './Button';
import { Empty, Loading } from './states';

/** Stands in for a part of the app while its code loads, and keeps a fault in it from blanking the rest. */
export class Boundary extends Component<{ what: string; children: ReactNode }, { failed: boolean }> {
  override state = { failed: false };

  static getDerivedStateFromError() {
    return { failed: true };
  }

  override render() {
    const { what, children } = this.props;
    if (!this.state.failed) return <Suspense fallback={<Loading what={what} />}>{children}</Suspense>;
    return (
      <Empty
        icon={CircleAlert}
        title={`Couldn’t show ${what}`}
        action={<Button onClick={() => location.reload()}>Reload</Button>}
      >
        The connection may have dropped, or Plenum may have been updated.
      </Empty>
    );
  }
}
