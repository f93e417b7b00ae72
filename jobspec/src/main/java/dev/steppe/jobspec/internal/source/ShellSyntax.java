package dev.steppe.jobspec.internal.source;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Names the real cause when HCL fails on a shell's <code>${FILE%.txt}</code>. Each span starts at the dollar sign. */
public final class ShellSyntax {
    private static final Pattern EXPANSION =
            Pattern.compile("\\$\\{(?:[#!@*?]|\\w++(?:[-:%#/^,+=?@]|\\[[@*]]))[^}\\p{Cntrl}]{0,100}+}");
    private static final Pattern WITH_HASH = Pattern.compile("\\$\\{\\w*+#");

    private ShellSyntax() {}

    /** HCL would skip the rest of the line, and fail somewhere far from the cause. */
    public static void refuseIfReadAsComment(SourceSpan start) {
        if (find(WITH_HASH, start).isPresent()) {
            find(EXPANSION, start).ifPresent(shell -> {
                throw refusal(shell);
            });
        }
    }

    public static HclError explainSyntaxError(SourceSpan start, HclError error) {
        return error.isLimit()
                ? error
                : find(EXPANSION, start).map(ShellSyntax::refusal).orElse(error);
    }

    /** Text such as <code>${A/x/y}</code> is also valid HCL, so the error stands and gains a hint. */
    public static HclError explainEvaluationError(SourceSpan start, HclError error) {
        return error.isLimit()
                ? error
                : find(EXPANSION, start)
                        .map(shell -> error.followedBy("; if this is shell syntax, " + fix(shell)))
                        .orElse(error);
    }

    private static HclError refusal(SourceSpan shell) {
        return HclError.of(shell, "this looks like shell syntax, but HCL reads ${...} itself; " + fix(shell));
    }

    private static String fix(SourceSpan shell) {
        return "for a literal ${ write $${, as in $" + shell.text();
    }

    private static Optional<SourceSpan> find(Pattern pattern, SourceSpan start) {
        String text = start.source().text();
        Matcher match = pattern.matcher(text).region(start.start(), text.length());
        return match.lookingAt()
                ? Optional.of(new SourceSpan(start.source(), start.start(), match.end()))
                : Optional.empty();
    }
}
