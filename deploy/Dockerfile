# From the repository's root: docker build -f deploy/Dockerfile -t cordon .
# The tests do not build this image.
FROM golang:1.27 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags="-s -w" -o /cordon ./cmd/cordon

# This base has the root certificates that a reviewer's API needs.
FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /cordon /cordon
USER 65532:65532
EXPOSE 8787
ENTRYPOINT ["/cordon"]
# This address needs a token: docker run -e CORDON_TOKEN -p 8787:8787 cordon
CMD ["serve", "--listen=:8787"]
