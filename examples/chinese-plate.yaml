# The seven-character plate of mainland China: province, letter, then five letters or digits. It has no I or O.
# Needs a font with Chinese, such as Debian's fonts-wqy-microhei; name your own with --fonts.
extends: plates
pattern: '[京津沪渝冀豫云辽黑湘皖鲁新苏浙赣鄂桂甘晋蒙陕吉闽贵粤青藏川宁琼][A-HJ-NP-Z]·[0-9A-HJ-NP-Z]{5}'
text: {ground: '#0b3fb3', ink: '#ffffff', emblems: 0, bands: 0, small_print: 0, pictures: 0, bolts: 0.8}
