package dev.steppe.kit.http;

import dev.steppe.model.ErrorCode;
import dev.steppe.model.Problems;
import jakarta.servlet.ServletException;
import java.io.IOException;
import java.io.Writer;
import java.util.Locale;
import org.apache.catalina.connector.OutputBuffer;
import org.apache.catalina.connector.Request;
import org.apache.catalina.connector.Response;
import org.apache.catalina.valves.ErrorReportValve;
import org.apache.coyote.ActionCode;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;

/** Keeps Tomcat from reading bodies as forms, sizes the reply's buffer, and writes Tomcat's errors as plain text. */
final class PlainTextErrorValve extends ErrorReportValve {
    @Override
    public void invoke(Request request, Response response) throws IOException, ServletException {
        if (request.getContentType() != null) {
            request.setContentType(MediaType.APPLICATION_JSON_VALUE);
        }
        response.setBufferSize(OutputBuffer.DEFAULT_BUFFER_SIZE);
        super.invoke(request, response);
        // An interrupt fails a write on a sound socket. Tomcat would then end the reply as if it were whole.
        if (response.getCoyoteResponse().isExceptionPresent()) {
            response.getCoyoteResponse().action(ActionCode.CLOSE_NOW, null);
        }
    }

    @Override
    protected void report(Request request, Response response, @Nullable Throwable failure) {
        if (response.getStatus() < 400 || response.getContentWritten() > 0 || !response.setErrorReported()) {
            return;
        }
        try {
            response.setContentType(ResponseWriter.TEXT);
            response.setHeader(
                    ErrorCode.HEADER, ErrorCode.of(response.getStatus()).wireName());
            Writer body = response.getReporter();
            if (body != null) {
                body.write(describe(response, failure));
                response.finishResponse();
            }
        } catch (IOException | IllegalStateException _) {
            // The client has gone.
        }
    }

    private static String describe(Response response, @Nullable Throwable failure) {
        HttpStatus status = HttpStatus.resolve(response.getStatus());
        String name = status == null ? "error" : status.getReasonPhrase().toLowerCase(Locale.ROOT);
        String detail = failure != null && response.getStatus() < 500 ? failure.getMessage() : response.getMessage();
        return detail == null || detail.isBlank() ? name : name + ": " + Problems.quote(detail);
    }
}
