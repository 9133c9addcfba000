export default { serverExternalPackages: ["lacuna"] };
