package dev.steppe.gotemplate;

/** A string builder that refuses to grow beyond {@link TemplateRenderBudget#MAX_TEXT_LENGTH}. */
public final class BoundedStringBuilder {
    private final StringBuilder built = new StringBuilder();

    public void add(CharSequence more) {
        TemplateRenderBudget.requireLength((long) built.length() + more.length());
        built.append(more);
    }

    public void repeat(String piece, long times) {
        TemplateRenderBudget.requireLength(
                built.length() + Math.clamp(times, 0, Integer.MAX_VALUE) * (long) piece.length());
        built.repeat(piece, Math.clamp(times, 0, TemplateRenderBudget.MAX_TEXT_LENGTH));
    }

    @Override
    public String toString() {
        return built.toString();
    }
}
