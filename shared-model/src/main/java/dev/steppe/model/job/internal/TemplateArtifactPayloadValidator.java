package dev.steppe.model.job.internal;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.model.Problems;
import dev.steppe.model.job.Signals;
import dev.steppe.model.job.Task;
import dev.steppe.model.job.Template;
import dev.steppe.model.protocol.SandboxPaths;
import dev.steppe.model.protocol.TemplateDialect;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** The rules for the files that a task is given: templates, artifacts and a dispatch payload. */
final class TemplateArtifactPayloadValidator {
    private static final int MAX_PER_TASK = 1_000;

    private TemplateArtifactPayloadValidator() {}

    static void check(Task task, Problems here) {
        here.require(task.templates().size() <= MAX_PER_TASK, "Templates", "a task can have at most " + MAX_PER_TASK);
        here.require(task.artifacts().size() <= MAX_PER_TASK, "Artifacts", "a task can have at most " + MAX_PER_TASK);
        Set<String> destinations = new HashSet<>();
        here.each("Templates", task.templates(), (template, at) -> {
            checkTemplate(task, template, at);
            at.require(
                    template.destPath().isEmpty() || destinations.add(template.destPath()),
                    "DestPath",
                    "another template has the same destination " + Problems.quote(template.destPath()));
        });
        here.each("Artifacts", task.artifacts(), (artifact, at) -> {
            ArtifactValidator.check(artifact, at);
            checkInside(task, artifact.relativeDest(), at.at("RelativeDest"));
        });
        Task.DispatchPayload payload = task.dispatchPayload();
        if (payload != null) {
            checkInside(
                    task, "local/" + payload.file(), here.at("DispatchPayload").at("File"));
        }
    }

    private static void checkTemplate(Task task, Template template, Problems here) {
        here.require(!template.destPath().isEmpty(), "DestPath", "is missing; a template needs a destination");
        checkInside(task, template.destPath(), here.at("DestPath"));
        checkInside(task, template.sourcePath(), here.at("SourcePath"));
        if (template.sourcePath().isEmpty() && template.embeddedTmpl().isEmpty()) {
            here.error("a template needs either data or a source");
        } else if (!template.sourcePath().isEmpty() && !template.embeddedTmpl().isEmpty()) {
            here.error("a template takes either data or a source, but not both");
        }
        here.require(
                template.perms().matches("0*[0-7]{1,4}"),
                "Perms",
                Problems.quote(template.perms()) + " is not an octal mode such as 644");
        if (template.perms().matches("0*[1-7][0-7]{3}")) {
            here.at("Perms").warn("the setuid, setgid and sticky bits are dropped");
        }
        here.requireNotNegative("Splay", template.splay());
        here.ignoredIf(!template.vaultGrace().isZero(), "VaultGrace", "it is obsolete; remove it");
        here.ignoredIf(
                template.changeScript() != null && template.changeMode() != Template.ChangeMode.SCRIPT,
                "ChangeScript",
                "change_mode is not script");
        here.ignoredIf(
                !template.changeSignal().isEmpty() && template.changeMode() != Template.ChangeMode.SIGNAL,
                "ChangeSignal",
                "change_mode is not signal");
        checkChange(template, here);
        Template.Quiescence wait = template.quiescence();
        if (wait != null) {
            here.at("Wait").requireNotNegative("Min", wait.min());
            here.at("Wait")
                    .require(
                            wait.max().isZero() || wait.max().compareTo(wait.min()) >= 0,
                            "Max",
                            "cannot be less than min");
        }
        TemplateDialect.findMistake(template.embeddedTmpl(), template.leftDelim(), template.rightDelim())
                .ifPresent(mistake -> here.at("EmbeddedTmpl").error(mistake.getMessage()));
        checkSourceCanExist(task, template.sourcePath(), here.at("SourcePath"));
        if (SandboxPaths.applyTo(task.driver())) {
            checkVisibleInSandbox(template.destPath(), here.at("DestPath"));
        }
    }

    /** Only a warning, since another task of the group may put the file there. */
    private static void checkSourceCanExist(Task task, String source, Problems here) {
        boolean shared = source.contains("alloc/") || source.contains("${NOMAD_ALLOC_DIR}");
        boolean looksLikeHostPath = source.matches("(?s)(/(?!local/|secrets/)|~).*");
        boolean getsNoFiles = task.artifacts().isEmpty() && task.dispatchPayload() == null;
        if (!source.isEmpty() && !shared && (looksLikeHostPath || getsNoFiles)) {
            here.warn(Problems.quote(source) + " is looked for in the task's directory, not on the node's or your own "
                    + "file system; fetch it with an artifact, or put it in the job with data = file(\"...\")");
        }
    }

    private static void checkVisibleInSandbox(String destination, Problems here) {
        List<String> steps = Stream.of(destination.split("/", -1))
                .filter(step -> !step.isEmpty() && !step.equals("."))
                .toList();
        if (steps.size() < 2 || steps.contains("..")) {
            return;
        }
        if (SandboxPaths.isCovered(steps.getFirst())) {
            here.error("the task would not see this file, since the node's /" + steps.getFirst()
                    + " covers it; put it under local/");
        } else if (steps.getFirst().equals("etc") && SandboxPaths.isReservedInEtc(steps.get(1))) {
            here.error(
                    Problems.quote(destination) + " would be read before the task gives up root; put it under local/");
        }
    }

    private static void checkChange(Template template, Problems here) {
        if (template.changeMode() == Template.ChangeMode.SIGNAL) {
            here.require(!template.envvars(), "ChangeMode", "a signal cannot change the environment; use restart");
            if (template.changeSignal().isEmpty()) {
                here.at("ChangeSignal").error("is missing; change mode signal needs one");
            } else {
                Signals.check(template.changeSignal(), here.at("ChangeSignal"));
            }
        } else if (template.changeMode() == Template.ChangeMode.SCRIPT) {
            Template.ChangeScript script = template.changeScript();
            here.require(
                    script != null && !script.command().isEmpty(),
                    "ChangeScript",
                    "change mode script needs a command");
            here.at("ChangeScript").requireNotNegative("Timeout", script == null ? null : script.timeout());
        }
    }

    /** The agent checks again, once variables and links are known. */
    static void checkInside(Task task, String path, Problems here) {
        if (path.indexOf('\0') >= 0) {
            here.error("cannot hold a NUL character");
            return;
        }
        Deque<String> steps = new ArrayDeque<>(List.of(task.name()));
        boolean escapes = false;
        for (String step : path.split("/", -1)) {
            if (step.equals("..")) {
                escapes |= steps.pollLast() == null;
            } else if (!step.isEmpty() && !step.equals(".")) {
                steps.addLast(step);
            }
        }
        String top = requireNonNullElse(steps.peekFirst(), "");
        if (escapes || !(top.equals(task.name()) || top.equals("alloc") || path.contains("${"))) {
            here.error(Problems.quote(path) + " escapes the task's directory and the allocation's shared directory");
        }
    }
}
