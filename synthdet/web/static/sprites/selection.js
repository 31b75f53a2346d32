// The box and the clicks on the open photo, with each earlier state for Undo. A click is [x, y, whether it adds].

const NOTHING = { box: null, clicks: [] };

export class Selection {
  /** The one that is being saved. What is clicked meanwhile belongs to the next object. */
  saving = null;

  /** The last of the `steps` is the present. */
  constructor(steps = [NOTHING]) {
    this.steps = steps;
  }

  get present() {
    return this.steps.at(-1);
  }

  get isEmpty() {
    return !this.present.box && !this.present.clicks.length;
  }

  get canUndo() {
    return this.steps.length > 1 && this.present !== this.saving;
  }

  click(point, adds) {
    const { box, clicks } = this.present === this.saving ? NOTHING : this.present;
    if (adds || box || clicks.length) this.steps.push({ box, clicks: [...clicks, [...point, adds]] });
  }

  startWith(box) {
    this.steps.push({ box, clicks: [] });
  }

  undo() {
    if (this.canUndo) this.steps.pop();
  }

  /** What was not saved is the present again, and later clicks are one Undo away. */
  endSaving(isSaved) {
    const later = this.steps.slice(this.steps.indexOf(this.saving) + 1);
    if (isSaved) this.steps = [NOTHING, ...later];
    else if (later.length) this.steps.push({ ...this.saving });
    this.saving = null;
  }
}
