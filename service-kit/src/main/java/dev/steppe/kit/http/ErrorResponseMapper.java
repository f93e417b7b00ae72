package dev.steppe.kit.http;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.apache.catalina.connector.ClientAbortException;
import org.apache.tomcat.util.http.InvalidParameterException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.http.HttpHeaders;
import org.springframework.web.ErrorResponse;
import org.springframework.web.HttpRequestMethodNotSupportedException;
import org.springframework.web.context.request.async.AsyncRequestNotUsableException;
import org.springframework.web.method.annotation.MethodArgumentTypeMismatchException;
import org.springframework.web.servlet.NoHandlerFoundException;

/** Turns whatever a request threw into a status and a line of text. */
final class ErrorResponseMapper {
    private static final Logger log = LoggerFactory.getLogger(ErrorResponseMapper.class);

    private ErrorResponseMapper() {}

    static void answer(HttpServletRequest request, HttpServletResponse response, Exception thrown, boolean closing)
            throws IOException {
        Throwable failure = unwrap(thrown);
        if (response.isCommitted() || isClientGone(failure)) {
            log.debug("The reply to {} was cut short", describe(request), failure);
            // Tomcat then drops the connection, so that half a stream cannot pass for a whole one.
            throw new ClientAbortException(failure);
        }
        switch (failure) {
            case Refusal refusal -> ResponseWriter.refuse(response, refusal);
            case NoHandlerFoundException _ ->
                ResponseWriter.refuse(response, Refusal.notFound("route", request.getRequestURI()));
            case HttpRequestMethodNotSupportedException e -> methodNotAllowed(request, response, e);
            case MethodArgumentTypeMismatchException e ->
                ResponseWriter.text(
                        response, 400, "invalid " + e.getName() + ": " + Problems.quote(e.getValue()) + hint(e));
            case InvalidParameterException _ ->
                ResponseWriter.text(
                        response, 400, "malformed query string: " + Problems.quote(request.getQueryString()));
            case ErrorResponse e
            when e.getStatusCode().is4xxClientError() ->
                ResponseWriter.text(
                        response,
                        e.getStatusCode().value(),
                        String.valueOf(e.getBody().getDetail()));
            default -> internalError(request, response, failure, closing);
        }
    }

    private static void methodNotAllowed(
            HttpServletRequest request, HttpServletResponse response, HttpRequestMethodNotSupportedException failure)
            throws IOException {
        String allowed = String.join(", ", requireNonNullElse(failure.getSupportedMethods(), new String[0]));
        response.setHeader(HttpHeaders.ALLOW, allowed);
        ResponseWriter.text(
                response, 405, "Invalid method: %s is not allowed; use %s".formatted(describe(request), allowed));
    }

    private static void internalError(
            HttpServletRequest request, HttpServletResponse response, Throwable failure, boolean closing)
            throws IOException {
        if (closing) {
            Refusal.Kind kind =
                    RequestPathClassifier.isRead(request) ? Refusal.Kind.UNAVAILABLE : Refusal.Kind.OUTCOME_UNKNOWN;
            ResponseWriter.refuse(response, new Refusal(kind, "this server stopped before the request was answered"));
        } else {
            log.error("{} failed", describe(request), failure);
            ResponseWriter.text(response, 500, "internal error; the server's log has the details");
        }
    }

    private static String hint(MethodArgumentTypeMismatchException failure) {
        Class<?> type = failure.getRequiredType();
        if (type == boolean.class || type == Boolean.class) {
            return "; it must be true or false";
        }
        boolean number = type != null && (type.isPrimitive() || Number.class.isAssignableFrom(type));
        return number ? "; it must be a whole number" : "";
    }

    private static boolean isClientGone(Throwable failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof ClientAbortException || cause instanceof AsyncRequestNotUsableException) {
                return true;
            }
        }
        return false;
    }

    static Throwable unwrap(Throwable thrown) {
        for (Throwable cause = thrown; cause != null; cause = cause.getCause()) {
            if (cause instanceof Refusal) {
                return cause;
            }
        }
        return thrown.getClass() == ServletException.class ? requireNonNullElse(thrown.getCause(), thrown) : thrown;
    }

    private static String describe(HttpServletRequest request) {
        return request.getMethod() + " " + Problems.quote(request.getRequestURI());
    }
}
