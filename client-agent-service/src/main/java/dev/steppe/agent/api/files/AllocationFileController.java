package dev.steppe.agent.api.files;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.agent.runtime.allocation.AllocationManager;
import dev.steppe.agent.runtime.task.ManagedTask;
import dev.steppe.agent.workspace.ConfinedTaskFileAccess;
import dev.steppe.agent.workspace.SymlinkSafeDirectory;
import dev.steppe.driver.RotatingLogFiles;
import dev.steppe.kit.http.ResponseWriter;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.SeekableByteChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Semaphore;
import java.util.regex.Pattern;
import org.springframework.http.MediaType;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Serves the routes that list, read and follow an allocation's files and logs. */
@RestController
@RequestMapping("/v1/client/fs")
final class AllocationFileController {
    private static final int MAX_ENTRIES = 100_000;
    private static final int MAX_STREAMS = 1_024;
    private static final int SNIFFED_BYTES = 512;

    /** As the WHATWG's MIME Sniffing standard defines it. */
    private static final Pattern BINARY_BYTE = Pattern.compile("[\\x00-\\x08\\x0B\\x0E-\\x1A\\x1C-\\x1F]");

    private final AllocationManager allocations;
    private final Semaphore streamPermits = new Semaphore(MAX_STREAMS);

    private interface Streaming {
        void run() throws IOException, InterruptedException;
    }

    AllocationFileController(AllocationManager allocations) {
        this.allocations = allocations;
    }

    @GetMapping("/ls/{id}")
    List<FileInfo> list(@PathVariable String id, @RequestParam(defaultValue = "/") String path) throws IOException {
        return files(id).list(path, MAX_ENTRIES).entrySet().stream()
                .filter(entry -> !ConfinedTaskFileAccess.isPrivate(entry.getKey()))
                .map(entry -> FileInfo.of(entry.getKey(), entry.getValue(), ""))
                .toList();
    }

    @GetMapping("/stat/{id}")
    FileInfo stat(@PathVariable String id, @RequestParam(defaultValue = "/") String path) throws IOException {
        var attributes = files(id).stat(path);
        return FileInfo.of(
                Objects.toString(Path.of(path).normalize().getFileName(), id),
                attributes,
                attributes.isRegularFile() ? contentType(files(id), path) : MediaType.APPLICATION_OCTET_STREAM_VALUE);
    }

    /** A guess from the first bytes. Clients show a file only if it is text. */
    private static String contentType(SymlinkSafeDirectory files, String path) throws IOException {
        try (InputStream file = Channels.newInputStream(files.read(path))) {
            String head = new String(file.readNBytes(SNIFFED_BYTES), StandardCharsets.ISO_8859_1);
            return BINARY_BYTE.matcher(head).find()
                    ? MediaType.APPLICATION_OCTET_STREAM_VALUE
                    : "text/plain; charset=utf-8";
        } catch (AccessDeniedException _) {
            return MediaType.APPLICATION_OCTET_STREAM_VALUE;
        }
    }

    @GetMapping({"/cat/{id}", "/readat/{id}"})
    void read(
            @PathVariable String id,
            @RequestParam String path,
            @RequestParam(defaultValue = "0") long offset,
            @RequestParam(defaultValue = "0") long limit,
            HttpServletResponse response)
            throws IOException {
        if (limit < 0) {
            throw Refusal.invalid("limit cannot be negative; leave it out to read to the end");
        }
        try (SeekableByteChannel file = files(id).read(path)) {
            file.position(FileOffsetOrigin.START.position(offset, file.size()));
            new FileStreamResponse(response, true).copy(path, file, limit == 0 ? Long.MAX_VALUE : limit);
        }
    }

    @GetMapping("/stream/{id}")
    void stream(
            @PathVariable String id,
            @RequestParam String path,
            @RequestParam(defaultValue = "start") String origin,
            @RequestParam(defaultValue = "0") long offset,
            @RequestParam(defaultValue = "true") boolean follow,
            HttpServletResponse response)
            throws IOException, InterruptedException {
        SymlinkSafeDirectory files = files(id);
        try (SeekableByteChannel file = files.read(path)) {
            file.position(FileOffsetOrigin.parse(origin).position(offset, file.size()));
            FileStreamResponse out = new FileStreamResponse(response, false);
            out.copy(path, file);
            if (follow) {
                withStreamPermit(() -> follow(files, path, file, out));
            }
        }
    }

    @GetMapping("/logs/{id}")
    void logs(
            @PathVariable String id,
            @RequestParam String task,
            @RequestParam String type,
            @RequestParam(defaultValue = "start") String origin,
            @RequestParam(defaultValue = "0") long offset,
            @RequestParam(defaultValue = "false") boolean follow,
            @RequestParam(defaultValue = "false") boolean plain,
            HttpServletResponse response)
            throws IOException, InterruptedException {
        ManagedTask managedTask = allocations.require(id).task(task);
        RotatingLogFiles log = switch (type) {
            case "stdout" -> managedTask.directory().stdout();
            case "stderr" -> managedTask.directory().stderr();
            default -> throw Refusal.invalid("type must be stdout or stderr, but is " + Problems.quote(type));
        };
        if (managedTask.task().logConfig().disabled()) {
            throw new Refusal(Refusal.Kind.NOT_FOUND, "logs are disabled for task " + Problems.quote(task));
        }
        if (managedTask.state().startedAt() == null
                && (!follow || managedTask.storedState().dead())) {
            throw new Refusal(
                    Refusal.Kind.NOT_FOUND, "task " + Problems.quote(task) + " has not started, so it has no logs");
        }
        TaskLogReader reader = new TaskLogReader(
                files(id),
                log,
                new FileStreamResponse(response, plain),
                () -> managedTask.storedState().dead());
        withStreamPermit(() -> reader.read(FileOffsetOrigin.parse(origin), offset, follow));
    }

    /** The exception's own text would show where the agent keeps its files. */
    @ExceptionHandler
    void handleFileError(FileSystemException failure, HttpServletRequest request, HttpServletResponse response)
            throws IOException {
        String path = Problems.quote(requireNonNullElse(request.getParameter("path"), "the log"));
        Refusal refusal = switch (failure) {
            case NoSuchFileException _ -> new Refusal(Refusal.Kind.NOT_FOUND, path + ": no such file or directory");
            case AccessDeniedException _ -> Refusal.forbidden(path + ": the agent's user may not read it");
            default -> Refusal.invalid(path + ": " + requireNonNullElse(failure.getReason(), "cannot be read"));
        };
        if (!response.isCommitted()) {
            ResponseWriter.refuse(response, refusal);
        }
    }

    private static void follow(
            SymlinkSafeDirectory files, String path, SeekableByteChannel file, FileStreamResponse out)
            throws IOException, InterruptedException {
        try {
            Object identity = files.stat(path).fileKey();
            while (out.awaitMoreData()
                    && Objects.equals(identity, files.stat(path).fileKey())) {
                if (file.size() < file.position()) {
                    out.sendEvent(path, "file truncated");
                    file.position(0);
                }
                out.copy(path, file);
            }
        } catch (NoSuchFileException _) {
            // Reported below as a deletion, like a file that was replaced.
        }
        out.copy(path, file);
        out.sendEvent(path, "file deleted");
    }

    private void withStreamPermit(Streaming streaming) throws IOException, InterruptedException {
        if (!streamPermits.tryAcquire()) {
            throw new Refusal(
                    Refusal.Kind.OVERLOADED, "this node already serves " + MAX_STREAMS + " streams; close some");
        }
        try {
            streaming.run();
        } finally {
            streamPermits.release();
        }
    }

    private SymlinkSafeDirectory files(String id) {
        return AllocationFileBrowser.of(allocations.require(id));
    }
}
