/// The example of the page of frontends/api/src/lib.rs.
#[test]
fn crate_page() {
    use dpk_api::{Api, http::Request};
    use dpk_writer::FolderStore;

    pollster::block_on(async {
    let store = FolderStore::new("tests/fixtures/corpus");
    let api = Api::builder().build();

    let request = Request::get("/v1/subdomains/example.com?format=txt&limit=1").body([]).unwrap();
    let mut response = api.handle(&store, request).await;
    assert_eq!(response.body_mut().next().await.unwrap()?, "api.example.com\n");
    assert!(response.headers().contains_key("x-domains-next-cursor"));
    Ok::<(), dpk::Error>(()) }).unwrap();
}
