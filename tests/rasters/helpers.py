import numpy as np

from mmaerial.rasters import open_raster
from mmaerial.rasters.raster import Window

RGB = np.random.default_rng(0).integers(1, 256, (300, 520, 3), np.uint8)
WORLD = "0.5\n0\n0\n-0.5\n1000.25\n1999.75\n"


def all_of(raster):
    return raster.read(Window(0, 0, raster.width, raster.height))


def whole(source, bands=None):
    return all_of(open_raster(source, bands))


def difference(ours, theirs):
    assert np.shape(ours) == np.shape(theirs)
    return np.abs(np.asarray(ours, float) - theirs)


def write_vrt(path, *parts, width=60, height=40):
    """The first band of each part, side by side."""
    size = f'yOff="0" xSize="{width}" ySize="{height}"'
    sources = "".join(
        f'<SimpleSource><SourceFilename relativeToVRT="{int(":" not in part)}">{part}</SourceFilename>'
        f'<SrcRect xOff="0" {size}/><DstRect xOff="{number * width}" {size}/></SimpleSource>'
        for number, part in enumerate(parts)
    )
    band = f'<VRTRasterBand dataType="Byte" band="1">{sources}</VRTRasterBand>'
    path.write_text(f'<VRTDataset rasterXSize="{len(parts) * width}" rasterYSize="{height}">{band}</VRTDataset>')
    return path
