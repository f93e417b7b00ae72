package dev.steppe.jobspec.internal.source;

import dev.steppe.model.Problems;
import dev.steppe.model.Spelling;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * An error in a user's HCL. Code that does not know the error's position leaves it for a caller to add with
 * {@link #at}.
 */
public final class HclError extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final boolean limit;
    // Deferred, because try() and can() discard most errors and a spelling search is not free.
    private final transient Supplier<String> text;
    private final transient @Nullable SourceSpan span;
    private final transient List<HclError> parts;

    private HclError(Supplier<String> text, @Nullable SourceSpan span, boolean limit) {
        this(text, span, limit, List.of());
    }

    private HclError(Supplier<String> text, @Nullable SourceSpan span, boolean limit, List<HclError> parts) {
        super(null, null, false, false);
        this.parts = parts;
        this.text = text;
        this.span = span;
        this.limit = limit;
    }

    public static HclError of(String message) {
        return new HclError(() -> message, null, false);
    }

    public static HclError of(SourceSpan span, String message) {
        return of(message).at(span);
    }

    /** Several errors, each with its own position. */
    public static HclError all(List<HclError> errors) {
        return new HclError(
                () -> errors.stream().map(HclError::getMessage).collect(Collectors.joining("\n")), null, false, errors);
    }

    /** A name that is not among the known ones; {@code prefix} reads as in "there is no function". */
    public static HclError unknown(String prefix, String name, Collection<String> known) {
        return new HclError(() -> prefix + " " + Problems.quote(name) + Spelling.didYouMean(name, known), null, false);
    }

    /** A limit was reached. This ends all work on the file: not even {@code try()} goes on. */
    public static HclError limit(String message) {
        return new HclError(() -> message, null, true);
    }

    /** This error at the given position, unless it already has one, which is then the more exact. */
    public HclError at(SourceSpan location) {
        return span == null ? new HclError(text, location, limit) : this;
    }

    /** Prefixes the message with its context, unless the error already has a position. */
    public HclError in(String context) {
        return span == null ? new HclError(() -> context + ": " + text.get(), null, limit) : this;
    }

    HclError followedBy(String more) {
        return new HclError(() -> text.get() + more, span, limit);
    }

    /** The errors that {@link #all} was given, or else this one. */
    public List<HclError> parts() {
        return parts.isEmpty() ? List.of(this) : parts;
    }

    public Optional<SourceSpan> span() {
        return Optional.ofNullable(span);
    }

    /** The message without its position. */
    public String reason() {
        return text.get();
    }

    public boolean isLimit() {
        return limit;
    }

    @Override
    public String getMessage() {
        return span == null ? text.get() : span.describe(text.get());
    }
}
