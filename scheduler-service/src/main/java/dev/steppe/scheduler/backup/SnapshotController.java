package dev.steppe.scheduler.backup;

import dev.steppe.model.Refusal;
import dev.steppe.scheduler.replica.LocalReplica;
import dev.steppe.scheduler.replica.ReplicaLoop;
import dev.steppe.scheduler.writer.Checkpoint;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Base64;
import java.util.concurrent.Semaphore;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestMethod;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/v1/operator/snapshot")
class SnapshotController {
    private static final String INDEX_HEADER = "X-Nomad-Index";

    private final LocalReplica replica;
    private final ReplicaLoop loop;

    /** Each restore builds a whole state in memory. */
    private final Semaphore restoring = new Semaphore(1);

    SnapshotController(LocalReplica replica, ReplicaLoop loop) {
        this.replica = replica;
        this.loop = loop;
    }

    @GetMapping
    void save(HttpServletResponse response) throws IOException {
        Checkpoint checkpoint = replica.checkpoint();
        ArchiveWriter archive = new ArchiveWriter(checkpoint);
        response.setContentType("application/x-gzip");
        response.setHeader("Digest", "sha-256=" + Base64.getEncoder().encodeToString(archive.digest()));
        response.setHeader(INDEX_HEADER, String.valueOf(checkpoint.state().index()));
        archive.writeTo(response.getOutputStream());
    }

    @RequestMapping(method = {RequestMethod.PUT, RequestMethod.POST})
    void restore(HttpServletRequest request, HttpServletResponse response) throws IOException {
        if (!restoring.tryAcquire()) {
            throw Refusal.conflict("another restore is under way");
        }
        try {
            response.setHeader(INDEX_HEADER, String.valueOf(loop.restore(Archive.read(request.getInputStream()))));
        } finally {
            restoring.release();
        }
    }
}
