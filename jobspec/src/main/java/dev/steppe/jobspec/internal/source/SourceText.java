package dev.steppe.jobspec.internal.source;

import dev.steppe.model.TextDecoder;

/** A named text. A byte order mark and other systems' line ends are dropped here, so that nothing else need know of them. */
public record SourceText(String name, String text) {
    public SourceText {
        if (text.length() > HclLimits.SOURCE_CHARACTERS) {
            throw HclError.limit(
                    "%s is larger than the limit of %d characters".formatted(name, HclLimits.SOURCE_CHARACTERS));
        }
        text = TextDecoder.withoutByteOrderMark(text).replace("\r\n", "\n");
        text = text.contains("\n") ? text : text.replace('\r', '\n');
    }

    public boolean looksLikeJson() {
        return text.stripLeading().startsWith("{");
    }
}
