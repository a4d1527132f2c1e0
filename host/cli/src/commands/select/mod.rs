//! `rheon select`.

cfg_select! {
    feature = "hdf5" => {
        mod arguments;
        mod work;

        pub use arguments::Select;
        pub use work::select;
    }
    _ => {
        use rheon_runtime::BadInput;

        #[derive(clap::Args)]
        pub struct Select {
            /// This build has no HDF5
            #[arg(allow_hyphen_values = true)]
            arguments: Vec<std::ffi::OsString>,
        }

        pub fn select(_: Select, _: &rheon_comm::World) -> anyhow::Result<()> {
            Err(BadInput(rheon_io::Error::NoHdf5.to_string()).into())
        }
    }
}
