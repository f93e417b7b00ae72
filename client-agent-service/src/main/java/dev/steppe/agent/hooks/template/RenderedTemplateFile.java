package dev.steppe.agent.hooks.template;

import static java.util.Objects.requireNonNull;

import dev.steppe.gotemplate.LosslessUtf8Codec;
import dev.steppe.gotemplate.TemplateException;
import dev.steppe.model.job.Template;
import dev.steppe.model.protocol.Lookup;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Instant;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One template of a task, with what its file was last made from. Only the task's template thread uses it. */
final class RenderedTemplateFile {
    private final Template template;
    private final String source;
    private RenderDigests written;
    private @Nullable PendingText pending;
    private @Nullable TemplateRenderDependencies lastInputs;
    private String failure = "";
    /** Digests of what the file was made from besides the catalogue, at the last write and at the one before. */
    private String otherInputs = "";

    private String earlierOtherInputs = "";

    /**
     * Digests of a rendering's inputs and output. The file cannot show whether to write again, since a task may edit
     * it. Nor can the output alone, since it may contain the time.
     */
    record RenderDigests(String inputs, String output) {
        static final RenderDigests NONE = new RenderDigests("", "");
        /** The file exists, and is written again whatever it renders to. */
        static final RenderDigests OUTDATED = new RenderDigests("-", "-");

        static RenderDigests parse(String text) {
            String[] parts = text.split(" ", 2);
            return new RenderDigests(parts[0], parts[1]);
        }

        boolean hasSameOutput(String serialized) {
            return parse(serialized).output.equals(output);
        }

        String serialize() {
            return inputs + " " + output;
        }
    }

    /** New text that is written once its inputs have stopped changing for the template's {@code wait}. */
    private record PendingText(
            String text, RenderDigests digests, String otherInputs, Instant firstChange, Instant lastChange) {}

    RenderedTemplateFile(Template template, String source, RenderDigests written) {
        this.template = template;
        this.source = source;
        this.written = written;
    }

    Template template() {
        return template;
    }

    RenderDigests written() {
        return written;
    }

    boolean changedByCatalogueOnly() {
        return otherInputs.equals(earlierOtherInputs);
    }

    boolean exists() {
        return !written.equals(RenderDigests.NONE);
    }

    /** Renders, unless nothing that the template reads has changed, and returns what it reads. */
    TemplateRenderDependencies refresh(TemplateRenderer renderer, Map<Lookup.Query, Lookup.Answer> known, Instant now) {
        if (lastInputs == null || !lastInputs.isCurrent(known, renderer)) {
            lastInputs = new TemplateRenderDependencies(known);
            failure = "";
            try {
                render(renderer, lastInputs, now);
            } catch (TemplateException e) {
                if (!exists()) {
                    throw e;
                }
                failure = String.valueOf(e.getMessage());
            }
        }
        return lastInputs;
    }

    /** Why the file keeps its old text, or empty. A bad value reaches all replicas at once, so it must not fail them. */
    String failure() {
        return failure;
    }

    boolean needsPolling() {
        return lastInputs != null && lastInputs.needsPolling();
    }

    boolean polledInputChanged(TemplateRenderer renderer) {
        return lastInputs != null && lastInputs.polledInputChanged(renderer);
    }

    private void render(TemplateRenderer renderer, TemplateRenderDependencies inputs, Instant now) {
        String text = renderer.render(template, source, inputs, exists());
        if (text == null) {
            return;
        }
        if (template.envvars() && exists()) {
            Map<String, String> _ = EnvFileParser.parse(text); // before it replaces a good file
        }
        String salt = renderer.directory().root().toString();
        RenderDigests fresh =
                new RenderDigests(digest(salt, inputs.asBytes()), digest(salt, LosslessUtf8Codec.encode(text)));
        String others = digest(salt, inputs.asBytesWithoutCatalogue());
        if (fresh.inputs().equals(written.inputs()) || fresh.output().equals(written.output())) {
            pending = null;
            otherInputs = others;
        } else if (pending == null || !pending.digests().inputs().equals(fresh.inputs())) {
            pending = new PendingText(text, fresh, others, pending == null ? now : pending.firstChange(), now);
        }
    }

    /** When the new text is to be written, if there is any. */
    Optional<Instant> writeDueAt() {
        Template.Quiescence wait = template.quiescence();
        if (pending == null || wait == null || !exists()) {
            return Optional.ofNullable(pending).map(PendingText::firstChange);
        }
        Instant quietUntil = pending.lastChange().plus(wait.min());
        Instant latest =
                pending.firstChange().plus(wait.max().isZero() ? wait.min().multipliedBy(4) : wait.max());
        return Optional.of(quietUntil.isBefore(latest) ? quietUntil : latest);
    }

    /** Writes the new text, and returns it. */
    String write(TemplateRenderer renderer) throws IOException {
        PendingText ready = requireNonNull(pending);
        renderer.write(template, ready.text());
        written = ready.digests();
        earlierOtherInputs = otherInputs;
        otherInputs = ready.otherInputs();
        pending = null;
        return ready.text();
    }

    private static String digest(String salt, byte[] bytes) {
        try {
            MessageDigest digest = MessageDigest.getInstance("SHA-256");
            digest.update(salt.getBytes(StandardCharsets.UTF_8));
            return HexFormat.of().formatHex(digest.digest(bytes));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }
}
