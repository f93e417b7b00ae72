package dev.steppe.gotemplate;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Limits the work and memory of one rendering. Work is counted, not timed, so a template fails on every node or on
 * none.
 */
public final class TemplateRenderBudget {
    /** The limit on a template's source, its output, and any intermediate string. */
    public static final int MAX_TEXT_LENGTH = 8 * 1024 * 1024;

    static final int MAX_DEPTH = 100;

    private static final long MAX_WORK = 200_000_000;
    private static final int WORK_PER_STEP = 50;

    private long remainingWork = MAX_WORK;

    /** Charges for one action, call or item. */
    public void chargeStep() {
        charge(WORK_PER_STEP);
    }

    /** Charges for a value that may be kept, which bounds memory as well as time. */
    public void chargeForValue(@Nullable Object value) {
        switch (value) {
            case String text -> charge(4L * requireLength(text.length()));
            case List<?> list -> charge((long) WORK_PER_STEP * list.size());
            case null, default -> chargeStep();
        }
    }

    /** Charges for the items of a list or map, before it is made. */
    public void chargeForItems(long count) {
        charge(WORK_PER_STEP * Math.min(count, MAX_WORK));
    }

    /** Charges for work so slow that a rendering can afford it only that many times. */
    public void chargeShare(int timesPerRendering) {
        charge(MAX_WORK / (timesPerRendering + 1));
    }

    public void charge(long work) {
        remainingWork -= work;
        if (remainingWork < 0) {
            throw new TemplateException("the template does too much work; look for a loop or recursion without end");
        }
    }

    public static int requireLength(long length) {
        if (length > MAX_TEXT_LENGTH) {
            throw new TemplateException("the text is longer than " + MAX_TEXT_LENGTH + " characters");
        }
        return (int) length;
    }

    public static void requireDepth(int depth) {
        if (depth > MAX_DEPTH) {
            throw new TemplateException("nested more than " + MAX_DEPTH + " levels deep");
        }
    }
}
