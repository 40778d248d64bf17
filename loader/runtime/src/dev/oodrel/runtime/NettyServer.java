package dev.oodrel.runtime;

import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.function.Consumer;

/** One server of Reactor Netty. */
final class NettyServer implements Drain.Server {

    private static final String EXCHANGE = "reactor.netty.http.server.HttpServerResponse";
    private static final String HTTP2 = "io.netty.handler.codec.http2.";

    static volatile boolean observed;

    private final Object configuration;
    private final Map<Object, Long> idleSince = new WeakHashMap<>();
    private final Map<Object, Boolean> toldToGo = new WeakHashMap<>();

    NettyServer(Object configuration) {
        this.configuration = configuration;
    }

    /** Returns an HttpServer that ends keep-alive while the JVM drains. */
    static Object observe(Object httpServer) {
        // Despite its name, this is called for each request.
        Consumer<Object> onRequest =
                exchange -> {
                    if (Drain.draining && Reflect.is(exchange, EXCHANGE)) {
                        Reflect.call(exchange, "keepAlive", false);
                    }
                };
        Object server = Reflect.call(httpServer, "doOnConnection", onRequest);
        observed = true;
        return server;
    }

    @Override
    public void setDraining(boolean draining) {
        idleSince.clear();
    }

    @Override
    public List<Object> connections() {
        return Reflect.list(configuration, "channelGroup");
    }

    @Override
    public long millisIdle(Object channel) throws ReflectiveOperationException {
        if (isBusy(channel)) {
            idleSince.remove(channel);
            return 0;
        }
        long now = System.currentTimeMillis();
        return now - idleSince.computeIfAbsent(channel, idle -> now);
    }

    private boolean isBusy(Object channel) throws ReflectiveOperationException {
        Object codec =
                Reflect.call(
                        Reflect.call(channel, "pipeline"),
                        "get",
                        Reflect.type(HTTP2 + "Http2FrameCodec"));
        if (codec == null) {
            return Reflect.is(
                    Reflect.call(Reflect.type("reactor.netty.Connection"), "from", channel),
                    EXCHANGE);
        }
        if (toldToGo.put(channel, true) == null) {
            // With the highest stream id, requests that are on their way are still served.
            Object goAway = Reflect.make(HTTP2 + "DefaultHttp2GoAwayFrame", 0L);
            Reflect.call(goAway, "setExtraStreamIds", Integer.MAX_VALUE);
            Reflect.call(channel, "writeAndFlush", goAway);
        }
        return (Integer) Reflect.call(Reflect.call(codec, "connection"), "numActiveStreams") > 0;
    }

    @Override
    public void close(Object channel) {
        Reflect.call(channel, "close");
    }
}
