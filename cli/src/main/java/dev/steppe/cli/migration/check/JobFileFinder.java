package dev.steppe.cli.migration.check;

import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.jobspec.JobFile;
import dev.steppe.jobspec.JobFileException;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds the job files in directories that also hold policies, volumes, variable files and much else. */
final class JobFileFinder {
    static final String ENDINGS = ".nomad, .hcl, .job or .json";

    private static final int MAX_ENTRIES = 1_000_000;
    private static final int MAX_DEPTH = 64;
    private static final Pattern JOB_BLOCK = Pattern.compile(
            "(?m)^(.{0,200}\\*/)?\\h*+job(\\h*+[\"{\u201c']|\\h++[\\w-]++\\s*+\\{)".replace("\u201c", "\u201c"));
    private static final Pattern JOB_IN_JSON = Pattern.compile("(?i)\"TaskGroups\"\\s*+:|\"job\"\\s*+:\\s*+[{\\[]");
    private static final Pattern GROUP_IN_JSON = Pattern.compile("(?i)\"(TaskGroups|group|task)\"\\s*+:");

    /** Names under which people keep a job, or a template of one, that is not checked unasked. */
    private static final Pattern OTHER_NAME =
            Pattern.compile("(?s)[^.]*|.*\\.(nomad|hcl|job|tpl|tftpl|tmpl|template|j2|jinja2?|erb|txt)(\\..*)?");

    /** @param root the directory that it was found under, or its own if it was named */
    record Found(Path file, Path root) {}

    /** Something that may hold a job, and was not checked. */
    record Skipped(String file, String reason) {}

    private final List<Found> found = new ArrayList<>();
    private final List<Skipped> skipped = new ArrayList<>();
    private final Set<Path> seen = new HashSet<>();
    private int entries;

    /** A file that is named is checked, whatever it is called and holds. */
    JobFileFinder(List<Path> given) throws IOException {
        for (Path path : given) {
            if (Files.isDirectory(path)) {
                search(path, path, 0);
            } else if (!Files.exists(path)) {
                throw new CommandFailedException("there is no file or directory " + path);
            } else if (!Files.isRegularFile(path) || seen.add(path.toRealPath())) {
                found.add(new Found(path, path.resolveSibling("")));
            }
        }
    }

    List<Found> found() {
        return found;
    }

    List<Skipped> skipped() {
        return skipped;
    }

    private void search(Path directory, Path root, int depth) throws IOException {
        if (depth > MAX_DEPTH) {
            skip(directory, "it is more than " + MAX_DEPTH + " directories deep");
            return;
        }
        if (!seen.add(directory.toRealPath())) {
            return;
        }
        List<Path> children;
        try (Stream<Path> listing = Files.list(directory)) {
            children = listing.sorted().toList();
        } catch (AccessDeniedException _) {
            skip(directory, "permission denied");
            return;
        }
        entries += children.size();
        if (entries > MAX_ENTRIES) {
            throw new CommandFailedException(
                    "there are more than " + MAX_ENTRIES + " files under " + root + "; name the directories with jobs");
        }
        for (Path child : children) {
            String name = String.valueOf(child.getFileName()).toLowerCase(Locale.ROOT);
            if (Files.isDirectory(child)) {
                if (!name.matches("\\.(git|hg|svn|terraform|terragrunt-cache)|node_modules|__macosx")) {
                    search(child, root, depth + 1);
                }
            } else if (!name.matches("(?s)\\.[_#].*|.*(~|\\.(bak|orig|swp))")) {
                consider(child, name, root);
            }
        }
    }

    private void consider(Path file, String name, Path root) throws IOException {
        boolean json = name.endsWith(".json");
        boolean hcl = name.endsWith(".nomad") || name.endsWith(".hcl") || name.endsWith(".job");
        if (!json && !hcl) {
            if (OTHER_NAME.matcher(name).matches() && holdsJob(file, false)) {
                skip(
                        file,
                        "its name has another ending than " + ENDINGS + "; name it, or render it if it is a template");
            }
        } else if (!Files.isRegularFile(file)) {
            skip(file, "it is a broken link, or no plain file");
        } else if (holdsJob(file, hcl)) {
            if (seen.add(file.toRealPath())) {
                found.add(new Found(file, root));
            }
        } else if (name.contains(".nomad")) {
            skip(file, "it holds no job");
        }
    }

    private static boolean holdsJob(Path file, boolean ifUnreadable) {
        try {
            String text = Files.isRegularFile(file) ? JobFile.text(file) : "";
            return JOB_BLOCK.matcher(text).find()
                    || (JOB_IN_JSON.matcher(text).find()
                            && GROUP_IN_JSON.matcher(text).find());
        } catch (JobFileException _) {
            return ifUnreadable;
        }
    }

    private void skip(Path path, String reason) {
        skipped.add(new Skipped(path.toString(), reason));
    }
}
